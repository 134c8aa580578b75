//! The OpenAPI document. utoipa describes the types, and this lays out the table of operations.

use http::Method;
use serde_json::{Value, json};

use super::operation::Operation;
use super::operations::OPERATIONS;
use super::reply::{Refusal, Schemas, reference_to};
use crate::actor::Right;

pub(super) fn document() -> Value {
    let (mut paths, mut schemas) = (json!({}), Schemas::new());
    for operation in OPERATIONS.iter() {
        paths[operation.path][operation.method.as_str().to_lowercase()] = describe(operation, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "lacre", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "key": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "key": { "type": "http", "scheme": "bearer" } },
            "schemas": Value::from_iter(schemas.into_iter().map(|(name, schema)| (name, json!(schema)))),
        },
    })
}

fn describe(operation: &Operation, schemas: &mut Schemas) -> Value {
    let text = |place: &str, name: &str| json!({ "in": place, "name": name, "required": place == "path", "schema": { "type": "string", "minLength": 1 } });
    let in_path = operation.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut parameters: Vec<_> = in_path.map(|name| text("path", name)).collect();
    for mut parameter in operation.query.iter().map(|parameter| json!(parameter)) {
        // It counts as absent.
        parameter["allowEmptyValue"] = true.into();
        parameters.push(parameter);
    }
    parameters.push(text("header", "Organization"));
    if operation.replay.is_some() || operation.right == Right::Publish {
        parameters.push(text("header", "Idempotency-Key"));
    }
    let content = |schema| json!({ "application/json": { "schema": schema } });
    let who = match operation.right {
        Right::Read => "For a key whose scope is full or read.",
        Right::Change => "For a key whose scope is full.",
        Right::Publish => "For an operator's key whose scope is full or publish.",
        Right::Administer | Right::Monitor => "For an operator's key whose scope is full.",
    };
    let mut described = json!({
        "operationId": operation.name,
        "description": who,
        "parameters": parameters,
        "responses": {
            "200": { "description": "Done", "content": content((operation.answer)(schemas)) },
            "default": { "description": "Refused", "content": content(reference_to::<Refusal>(schemas)) },
        },
    });
    if let Some(body) = (operation.body)(schemas) {
        described["requestBody"] = json!({ "content": content(body) });
    }
    // What a POST makes is what the routes below its path take.
    let below = format!("{}/{{id}}", operation.path);
    for next in OPERATIONS.iter().filter(|next| operation.method == Method::POST && next.path.starts_with(&below)) {
        let link = json!({ "operationId": next.name, "parameters": { "id": "$response.body#/id" } });
        described["responses"]["200"]["links"][next.name] = link;
    }
    described
}
