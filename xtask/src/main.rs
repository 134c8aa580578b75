//! Build steps that need Rust. The Makefile and the npm build call them.

mod catalogue;
mod inbox;
mod jvm;
mod python;
mod rules;
mod rust;
mod typescript;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::catalogue::Catalogue;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["generate"] => each_generated(&|path, text| Ok(fs::write(path, text)?)),
        ["generate", "--check"] => each_generated(&|path, text| {
            ensure!(fs::read_to_string(path)? == text, "{} is stale: run `make generate`", path.display());
            Ok(())
        }),
        // Only the jar's build reads these, so they are not kept in the repository.
        ["jvm", folder] => jvm::sources(&Catalogue::parse(include_str!("../../core/catalogue.toml"))?)
            .into_iter()
            .try_for_each(|(path, text)| {
                let path = Path::new(folder).join(path);
                path.parent().map(fs::create_dir_all).transpose()?;
                Ok(fs::write(path, text)?)
            }),
        // wasm-bindgen as a library, so that Cargo.lock keeps it at the version of the macro.
        ["wasm-glue", module, folder] => wasm_bindgen_cli_support::Bindgen::new()
            .input_path(module)
            .out_name("lacre")
            .web(true)?
            .omit_default_module_path(true)
            .generate(folder),
        _ => bail!("usage: cargo xtask (generate [--check] | jvm FOLDER | wasm-glue MODULE FOLDER)"),
    }
}

fn each_generated(act: &dyn Fn(&Path, &str) -> Result<()>) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let catalogue = Catalogue::parse(&fs::read_to_string(root.join("core/catalogue.toml"))?)?;
    let samples = [("SAMPLES", catalogue.samples())];
    let files = [
        ("core/src/catalogue.rs", "//", rust::catalogue(&catalogue)),
        ("npm/src/generated/events.ts", "//", typescript::events(&catalogue)),
        ("npm/src/generated/inbox.ts", "//", typescript::constants(&inbox::constants())),
        ("npm/src/generated/rules.ts", "//", typescript::constants(&rules::javascript_constants())),
        ("npm/src/generated/samples.ts", "//", typescript::constants(&samples)),
        ("python/lacre/events.py", "#", python::events(&catalogue)),
        ("python/lacre/_generated/inbox.py", "#", python::constants(&inbox::constants())),
        ("python/lacre/_generated/routes.py", "#", python::routes(&catalogue)),
        ("python/lacre/_generated/rules.py", "#", python::constants(&rules::constants())),
        ("python/lacre/_generated/samples.py", "#", python::constants(&samples)),
    ];
    files.into_iter().try_for_each(|(path, comment, text)| {
        act(&root.join(path), &format!("{comment} Generated from core/ by `make generate`. Do not edit.\n{text}"))
    })
}
