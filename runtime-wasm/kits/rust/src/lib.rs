//! Write a kcode plugin in Rust. `kcode plugins scaffold NAME --kind wasm --lang rust` starts one.
//!
//! ```no_run
//! kcode::plugin!(register);
//!
//! fn register() -> kcode::Result<()> {
//!     let shout = kcode::handler("shout", |text: String| Ok(text.to_uppercase()));
//!     kcode::register_command("shout", "Shout some text", shout, None)
//! }
//! ```
//!
//! Each function of the host API is here under its Lua name, with `_` for a dot. An empty string, 0, `false`
//! or `None` leaves out a parameter or a field that may be left out.
//!
//! Statics usually last from one call to the next, but not always: kcode starts another instance after a
//! panic, when memory runs low, and for a call that overlaps another. Keep state in the store, with [`kv_set`].

#[doc(hidden)]
pub mod abi;
#[rustfmt::skip]
mod api;
mod bytes;

pub use api::*;
pub use bytes::Bytes;
pub use serde_json::{json, Value};

use serde::{de::DeserializeOwned, Deserialize, Serialize};
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

/// Any error. Its text is what the user or the model is shown, and `"text".into()` makes one.
pub type Error = Box<dyn std::error::Error>;

/// The result of a handler, or of a call of the host.
pub type Result<T> = std::result::Result<T, Error>;

/// Makes a `fn() -> Result<()>` the plugin's top level. It runs once in each instance, and makes all the handlers.
#[macro_export]
macro_rules! plugin {
    ($top_level:path) => {
        #[unsafe(export_name = "register")]
        extern "C" fn __kcode_register() {
            $crate::abi::load($top_level)
        }
    };
}

/// The name of a function that kcode can call. Pass one where Lua passes a function.
///
/// To use one that the top level made, as for a timer, name it again: `Handler("tick")`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Handler(pub &'static str);

type Function = Rc<dyn Fn(&[u8]) -> Result<String>>;

thread_local! {
    static HANDLERS: RefCell<BTreeMap<&'static str, Function>> = RefCell::default();
}

/// Makes a handler, whose argument is decoded from JSON and whose value is read like a Lua handler's.
///
/// Call it from the top level, since another instance may run the handler.
///
/// # Panics
///
/// If another handler has that name.
pub fn handler<A, R>(name: &'static str, run: impl Fn(A) -> Result<R> + 'static) -> Handler
where
    A: DeserializeOwned,
    R: Serialize,
{
    let function: Function = Rc::new(move |argument| {
        let value = run(serde_json::from_slice(argument)?)?;
        Ok(serde_json::to_string(&value)?)
    });
    let earlier = HANDLERS.with_borrow_mut(|handlers| handlers.insert(name, function));
    assert!(earlier.is_none(), "two handlers have the name {name:?}");
    Handler(name)
}

fn run_handler(name: &str, argument: &[u8]) -> Result<String> {
    match HANDLERS.with_borrow(|handlers| handlers.get(name).cloned()) {
        Some(function) => function(argument),
        None => Err(format!("this instance has no handler {name:?}: make handlers in the top level").into()),
    }
}

/// Calls any function of the host API by its Lua name, with an array of arguments.
pub fn call<T: DeserializeOwned>(function: &str, arguments: Value) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Reply<T> {
        Value(T),
        Error(String),
    }
    match serde_json::from_slice(&abi::try_call(function, &arguments.to_string()))? {
        Reply::Value(value) => Ok(value),
        Reply::Error(message) => Err(message.into()),
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
