//! A sample event, and the changes that `trigger` makes to it.

use anyhow::{Context, Result, bail, ensure};
use lacre::Event;
use lacre::catalogue::Resource;
use serde_json::{Value, json};

/// How alike two names must be, from 0 to 1, for one to be offered for the other.
const LIKELY_MEANT: f64 = 0.8;

pub struct Sample {
    /// As the catalogue has it.
    original: Value,
    data: Value,
    has_own_previous: bool,
}

/// Each change is `FIELD=VALUE`, and gives what is doubtful about it. It is made all the same, since
/// Chargefy has fields that the catalogue lacks.
impl Sample {
    pub fn new(json: &str) -> Result<Self> {
        let original: Value = serde_json::from_str(json)?;
        Ok(Self { data: original["data"].clone(), original, has_own_previous: false })
    }

    pub fn organization(&self) -> Option<&str> {
        self.original["organization"].as_str()
    }

    pub fn data(&self) -> &Value {
        &self.data
    }

    pub fn set(&mut self, change: &str) -> Result<Option<String>> {
        let (path, text) = split(change)?;
        ensure!(path != ["livemode"], "samples are never live");
        let (value, doubt) = self.read(&path, text)?;
        *field(&mut self.data["object"], &path)? = value;
        Ok(doubt)
    }

    pub fn set_previous(&mut self, change: &str) -> Result<Option<String>> {
        let (path, text) = split(change)?;
        let (value, doubt) = self.read(&path, text)?;
        if !std::mem::replace(&mut self.has_own_previous, true) {
            self.data["previous_attributes"] = json!({});
        }
        // A field that changed is given whole, so the rest of it comes from the object.
        let (current, previous) = (self.data["object"][path[0]].clone(), &mut self.data["previous_attributes"]);
        if previous.get(path[0]).is_none() {
            previous[path[0]] = current;
        }
        *field(previous, &path)? = value;
        Ok(doubt)
    }

    /// The value as JSON if the field takes that, and else as text.
    fn read(&self, path: &[&str], text: &str) -> Result<(Value, Option<String>)> {
        let as_json = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
        for value in [as_json.clone(), text.into()] {
            if let Some(mut typed) = self.typed_with(path, &value)? {
                return Ok((value, self.unknown_field(&mut typed, path)));
            }
        }
        Ok((as_json, Some(format!("{text} is not of the type that the catalogue has for {}.", path.join(".")))))
    }

    /// The changed object through its Rust type, which has every known field and no other. None if it does not fit.
    fn typed_with(&self, path: &[&str], value: &Value) -> Result<Option<Value>> {
        let typed = |event: &Value| anyhow::Ok(Event::parse(event.to_string().as_bytes())?.resource()?);
        let mut event = self.original.clone();
        event["data"]["object"] = self.data["object"].clone();
        let was_typed = !matches!(typed(&event)?, Resource::Other(_));
        *field(&mut event["data"]["object"], path)? = value.clone();
        let resource = typed(&event)?;
        Ok((!was_typed || !matches!(resource, Resource::Other(_))).then(|| json!(resource)))
    }

    fn unknown_field(&self, typed: &mut Value, path: &[&str]) -> Option<String> {
        let (fields, name) = (0..path.len()).find_map(|depth| {
            let fields = field(typed, &path[..depth]).ok()?.as_object()?;
            (!fields.contains_key(path[depth])).then(|| (fields.clone(), path[depth]))
        })?;
        let likeness = |known: &String| strsim::jaro(known, &name.to_lowercase());
        let nearest = fields.keys().max_by(|left, right| likeness(left).total_cmp(&likeness(right)));
        let hint = match nearest.filter(|known| likeness(known) >= LIKELY_MEANT) {
            _ if name == "data" => "Fields are named from inside data.object.".to_owned(),
            Some(known) => format!("Did you mean {known}?"),
            None => "It is sent all the same.".to_owned(),
        };
        Some(format!("{} has no field {name} that lacre knows of. {hint}", self.original["type"].as_str()?))
    }
}

fn split(change: &str) -> Result<(Vec<&str>, &str)> {
    let (path, text) = change.split_once('=').context("write it as FIELD=VALUE")?;
    let path: Vec<_> = path.trim().split(['.', '[']).map(|name| name.trim_end_matches(']')).collect();
    ensure!(!path.contains(&""), "a field has no name");
    Ok((path, text))
}

/// Makes the objects on the way that are not there.
fn field<'a>(object: &'a mut Value, path: &[&str]) -> Result<&'a mut Value> {
    path.iter().try_fold(object, |holder, &name| match holder {
        Value::Object(_) | Value::Null => Ok(&mut holder[name]),
        Value::Array(items) => name
            .parse()
            .ok()
            .and_then(|index: usize| items.get_mut(index))
            .with_context(|| format!("the list has no item {name}")),
        _ => bail!("what should hold {name} is not an object"),
    })
}
