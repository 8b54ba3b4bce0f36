//! The DevTools protocol as plain JSON over a WebSocket. The recorder uses a dozen of its commands.

use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::{Message as Frame, WebSocketConfig};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::Error;

pub(super) type CallId = u64;

/// The response to a command, which has its `id`, or else an event, which has a `method`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub id: Option<CallId>,
    pub result: Value,
    pub error: Value,
    pub method: String,
    #[serde(rename = "sessionId")]
    pub session: String,
    pub params: Value,
}

pub(super) struct Connection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    unsent: Vec<Value>,
    last_call: CallId,
}

impl Connection {
    pub(super) async fn open(endpoint: &str) -> Result<Self, Error> {
        // A screenshot is one frame, however large.
        let limits = WebSocketConfig::default()
            .max_frame_size(None)
            .max_message_size(None);
        let (socket, _) = connect_async_with_config(endpoint, Some(limits), true)
            .await
            .map_err(|error| Error::Network(format!("cannot reach the browser: {error}")))?;
        Ok(Self {
            socket,
            unsent: Vec::new(),
            last_call: 0,
        })
    }

    /// Queues a command for the next [`Connection::flush`]. The empty session is the browser's own.
    pub(super) fn queue(&mut self, session: &str, method: &str, params: Value) -> CallId {
        self.last_call += 1;
        let mut command = json!({"id": self.last_call, "method": method, "params": params});
        if !session.is_empty() {
            command["sessionId"] = session.into();
        }
        self.unsent.push(command);
        self.last_call
    }

    /// If the browser has gone, [`Connection::next`] says so once its last events have been read.
    pub(super) async fn flush(&mut self) {
        for command in self.unsent.drain(..) {
            let _ = self.socket.send(Frame::text(command.to_string())).await;
        }
    }

    /// `None` once the browser has gone. Nothing is lost if the wait is cancelled.
    pub(super) async fn next(&mut self) -> Option<Message> {
        loop {
            if let Frame::Text(text) = self.socket.next().await?.ok()?
                && let Ok(message) = serde_json::from_str(&text)
            {
                return Some(message);
            }
        }
    }
}
