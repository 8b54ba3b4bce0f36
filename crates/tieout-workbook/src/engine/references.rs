//! From a reference as written to the cells that it means. No cell's value is read here.

use std::sync::Arc;

use super::Engine;
use super::evaluate::{Closure, Frame};
use super::functions;
use super::halt::{Code, Eval, Halt, REF, VALUE, raise, uncertain};
use super::operand::Operand;
use super::results::is_spilling;
use crate::formula::tree::{Expr, Join};
use crate::formula::{Reference, Referent, Scope, Target};
use crate::model::{Area, FileKind, Place, Reason, Value};

impl<'a> Engine<'a> {
    #[inline]
    pub(super) fn reference(&mut self, reference: &Reference, frame: &Frame<'a>) -> Eval<Operand> {
        if let (Scope::OwnSheet, Target::Cells(range)) = (reference.scope, &reference.target) {
            let (sheet, range) = (frame.place.sheet, range.at(frame.place.at));
            return Ok(Operand::Area(Area { sheet, range }));
        }
        match self.workbook.referent(reference, frame.place) {
            Referent::OtherFile => self.linked(reference, frame),
            Referent::Missing => self.missing(reference, frame.place),
            referent => self.referent(referent, frame.place),
        }
    }

    pub(super) fn referent(&mut self, referent: Referent, from: Place) -> Eval<Operand> {
        match referent {
            Referent::Cells { first, last, range } if first == last => Ok(Operand::Area(Area {
                sheet: first,
                range,
            })),
            Referent::Cells { first, last, range } => {
                let areas = (first..=last).map(|sheet| Area { sheet, range });
                Ok(Operand::Areas(Arc::new(areas.collect())))
            }
            Referent::Name(index) => self.name(index, from),
            Referent::OtherFile => Err(Reason::OtherFile.into()),
            Referent::Missing => Err(REF),
        }
    }

    /// A name's definition is always an array formula.
    pub(super) fn name(&mut self, index: usize, from: Place) -> Eval<Operand> {
        let formula = &self.workbook.names[index].formula;
        if !formula.references.iter().all(Reference::is_fixed) {
            self.memo.passing_reads += 1;
        }
        let frame = Frame::of_array(formula, from);
        self.nested(|engine| engine.evaluate_root(&frame))
    }

    fn missing(&mut self, reference: &Reference, from: Place) -> Eval<Operand> {
        // The old formats' names and references are not always read exactly.
        if self.workbook.kind != FileKind::OpenXml || self.workbook.damaged {
            return Err(uncertain());
        }
        match (&reference.target, reference.scope) {
            (Target::Cells(_), _) | (_, Scope::MissingSheet) => Err(REF),
            (Target::Table(part), _) if self.workbook.is_beside_table(part, from) => Err(VALUE),
            (Target::Table(_), _) => Err(Reason::MissingTable.into()),
            (Target::Name(name), _) => match name.strip_prefix("_xleta.") {
                Some(function) => {
                    let name = function.to_uppercase();
                    let function = functions::find(&name).ok_or(Reason::MissingFunction(name))?;
                    Ok(self.scopes.close(Closure::Function(function)))
                }
                None if name.starts_with("_xl") => Err(uncertain()),
                None => Err(Halt::Error(Code::Name)),
            },
        }
    }

    /// A reference into another file means the values that the workbook has cached from it.
    fn linked(&mut self, reference: &Reference, frame: &Frame<'a>) -> Eval<Operand> {
        let (links, written) = (&self.workbook.links, frame.formula.written(reference));
        let found = match &reference.target {
            Target::Cells(range) => links.cells(written, range.at(frame.place.at)),
            Target::Name(name) => links.named(written, name),
            Target::Table(_) => None,
        };
        let mut area = found.ok_or(Reason::OtherFile)?;
        area.sheet += self.workbook.sheets.len();
        Ok(Operand::Area(area))
    }

    pub(super) fn is_linked(&self, area: Area) -> bool {
        area.sheet >= self.workbook.sheets.len()
    }

    pub(super) fn join(
        &mut self,
        join: Join,
        parts: &'a [Expr],
        frame: &Frame<'a>,
    ) -> Eval<Operand> {
        let mut areas = Vec::new();
        for part in parts {
            match self.evaluate(part, frame)? {
                Operand::Area(area) => areas.push(area),
                Operand::Areas(more) if join == Join::Union => areas.extend(more.iter()),
                Operand::Value(Value::Error(error)) => return Err(raise(&error)),
                Operand::Value(_) => return Err(VALUE),
                _ => return Err(uncertain()),
            }
        }
        self.spend(areas.len() * 8)?;
        if join == Join::Union {
            return Ok(Operand::Areas(Arc::new(areas)));
        }
        let mut whole = areas[0];
        for area in &areas[1..] {
            whole.range = match join {
                _ if area.sheet != whole.sheet => return Err(VALUE),
                Join::Span => whole.range.union(area.range),
                _ => (whole.range.intersection(area.range)).ok_or(Halt::Error(Code::Null))?,
            };
        }
        Ok(Operand::Area(whole))
    }

    /// `A1#`: all the cells of the dynamic array that starts in a cell.
    pub(super) fn whole_spill(&mut self, operand: &Operand) -> Eval<Operand> {
        let (sheet, at) = match operand {
            Operand::Area(area) if self.is_linked(*area) => return Err(Reason::OtherFile.into()),
            Operand::Area(Area { sheet, range }) if range.size() == 1 => (*sheet, range.start),
            Operand::Value(Value::Error(error)) => return Err(raise(error)),
            _ => return Err(REF),
        };
        let first = Place { sheet, at };
        let value = self.read(first)?;
        let id = self.grid.slot(first).and_then(|it| it.formula).ok_or(REF)?;
        let range = match self.formula(id).filled_range() {
            None => return Err(uncertain()),
            Some(range) if range.start != at || value == Code::Spill.value() => return Err(REF),
            Some(_) if is_spilling(self.formula(id)) => {
                self.spilled_range(first, id, |value| *value != Value::Empty)
            }
            Some(range) => range,
        };
        self.spend((range.height() + range.width()) as usize)?;
        Ok(Operand::Area(Area { sheet, range }))
    }
}
