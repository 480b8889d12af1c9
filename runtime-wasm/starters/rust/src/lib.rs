//! A kcode plugin. After `rustup target add wasm32-unknown-unknown`, build and test it with
//!
//! ```sh
//! BUILD
//! kcode plugins test .
//! ```

use kcode::{handler, json, RegisterToolOptions, Result};
use serde::Deserialize;

kcode::plugin!(register);

fn register() -> Result<()> {
    let options = RegisterToolOptions {
        schema: json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}),
        read_only: true,
    };
    kcode::register_tool("TOOL", "Greet someone by name", handler("greet", greet), Some(options))?;
    kcode::register_command("PLUGIN", "Say how many greetings there have been", handler("show", show), None)
}

#[derive(Deserialize)]
struct Person {
    name: String,
}

fn greet(person: Person) -> Result<String> {
    if person.name.trim().is_empty() {
        return Err("the name is blank".into());
    }
    kcode::kv_set("count", (count()? + 1).to_string())?;
    let greeting = kcode::settings_get("greeting")?;
    Ok(format!("{}, {}!", greeting.as_str().unwrap_or_default(), person.name))
}

fn show(_text: String) -> Result<String> {
    Ok(format!("Greetings so far: {}", count()?))
}

/// Reads the store, since a static does not last from one instance of the plugin to the next.
fn count() -> Result<u64> {
    match kcode::kv_get("count")? {
        Some(stored) => Ok(stored.text().parse()?),
        None => Ok(0),
    }
}
