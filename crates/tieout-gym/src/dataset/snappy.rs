//! Reads one raw Snappy block as a stream. The `snap` crate can only unpack such a block whole.

use std::io::{self, Read};

/// Compressors refer back 64 KB at most.
const HISTORY: usize = 128 << 10;
/// Unpacked at a time.
const STRIDE: usize = 256 << 10;

pub(super) struct Snappy<R> {
    packed: R,
    /// Unpacked bytes: some already given out, kept for copies to refer to, and the rest from `position` on.
    window: Vec<u8>,
    position: usize,
    /// Still to unpack: in the whole block, and in the literal that is being read.
    left: u64,
    literal: u64,
}

impl<R: Read> Snappy<R> {
    pub(super) fn new(mut packed: R) -> io::Result<Self> {
        Ok(Self {
            left: read_varint(&mut packed)?,
            packed,
            window: Vec::new(),
            position: 0,
            literal: 0,
        })
    }

    fn refill(&mut self) -> io::Result<()> {
        self.window
            .drain(..self.window.len().saturating_sub(HISTORY));
        self.position = self.window.len();
        while self.left > 0 && self.window.len() < self.position + STRIDE {
            let before = self.window.len();
            if self.literal == 0 {
                self.read_element()?;
            } else {
                let piece = (&mut self.packed)
                    .take(self.literal.min(STRIDE as u64))
                    .read_to_end(&mut self.window)?;
                self.literal -= Some(piece as u64)
                    .filter(|piece| *piece > 0)
                    .ok_or_else(invalid)?;
            }
            self.left = self
                .left
                .checked_sub((self.window.len() - before) as u64)
                .ok_or_else(invalid)?;
        }
        Ok(())
    }

    fn read_element(&mut self) -> io::Result<()> {
        let tag = self.number(1)?;
        let (length, back) = match (tag & 3, tag >> 2) {
            (0, size) => {
                self.literal = 1 + if size < 60 {
                    size
                } else {
                    self.number(size - 59)?
                } as u64;
                return Ok(());
            }
            (1, bits) => (4 + (bits & 7), (bits >> 3) << 8 | self.number(1)?),
            (kind, size) => (size + 1, self.number(if kind == 2 { 2 } else { 4 })?),
        };
        if back == 0 || back > self.window.len() {
            return Err(invalid());
        }
        let start = self.window.len() - back;
        let end = self.window.len() + length;
        // A copy may run into its own output, and so repeat it.
        while self.window.len() < end {
            self.window
                .extend_from_within(start..start + back.min(end - self.window.len()));
        }
        Ok(())
    }

    fn number(&mut self, bytes: usize) -> io::Result<usize> {
        let mut number = [0; 4];
        self.packed.read_exact(&mut number[..bytes])?;
        Ok(u32::from_le_bytes(number) as usize)
    }
}

impl<R: Read> Read for Snappy<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position == self.window.len() {
            self.refill()?;
        }
        let count = (&self.window[self.position..]).read(out)?;
        self.position += count;
        Ok(count)
    }
}

pub(super) fn invalid() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a page of images is damaged")
}

pub(super) fn read_varint(stream: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        number |= u64::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok(number);
        }
    }
    Err(invalid())
}

/// Grows with what is really there, so a damaged length cannot ask for gigabytes.
pub(super) fn read_bytes(stream: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(16 << 20) as usize);
    stream.take(length).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == length {
        Ok(bytes)
    } else {
        Err(invalid())
    }
}
