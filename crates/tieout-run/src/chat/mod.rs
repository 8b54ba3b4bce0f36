//! One chat call, in no provider's dialect: a [`Request`] goes out as a [`Body`], and a [`Reply`] or a [`Fault`]
//! comes back. `wire` holds the dialects.

mod body;
mod endings;
mod fault;
mod reasoning;
mod reply;
mod request;
mod transport;
mod wire;

pub(crate) use body::Body;
pub(crate) use endings::interruption;
pub(crate) use fault::{Fault, FaultKind, Remedy};
pub use reasoning::{Spoken, without_reasoning};
pub use reply::{Finish, Reply};
pub use request::{Image, Message, Part, Request, Role, Schema, ToolCall};
pub(crate) use transport::{Exchange, manage, send, send_audio};
pub(crate) use wire::{Prepared, prepare};
