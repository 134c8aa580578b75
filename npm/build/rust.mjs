// Compiles the two bindings.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = ["rust=1.96.0", `rust-std-${WASM_TARGET}=1.96.0`];
const targetDir = resolve(process.env.CARGO_TARGET_DIR ?? "target");

export function run(command, args, env = {}) {
  // Progress goes to stderr, since `npm pack --json` reads stdout.
  execFileSync(command, args, { stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
}

export function buildAddon(folder) {
  run("cargo", ["build", "--locked", "--release", "--package", "lacre-node"]);
  const library = { darwin: "liblacre_node.dylib", win32: "lacre_node.dll" }[process.platform] ?? "liblacre_node.so";
  const isMusl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
  const addon = join(folder, `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}.node`);
  mkdirSync(folder, { recursive: true });
  // Writing over an addon would crash any process that has it loaded.
  rmSync(addon, { force: true });
  copyFileSync(join(targetDir, "release", library), addon);
}

export function buildWasm({ glueFolder, wasmFile, flags }) {
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  const rustFlags = ["-Ctarget-feature=+simd128", `--remap-path-prefix=${join(cargoHome, "registry", "src")}=`];
  const wasmDir = join(targetDir, "for-wasm");
  const args = ["--package", "lacre-wasm", "--profile", "wasm", "--target", WASM_TARGET, "--target-dir", wasmDir];
  run("cargo", ["build", "--locked", ...args, ...flags], {
    ...wasmToolchain(),
    CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f"),
  });
  run("cargo", ["xtask", "wasm-glue", join(wasmDir, WASM_TARGET, "wasm", "lacre_wasm.wasm"), glueFolder]);
  const passes = ["-Os", "--converge", "--strip-debug", "--strip-producers", "--strip-target-features"];
  run(process.execPath, [
    "node_modules/binaryen/bin/wasm-opt",
    join(glueFolder, "lacre_bg.wasm"),
    ...passes,
    // An engine compiles a function at its first call, so code that seldom runs must stay out of its caller.
    "--one-caller-inline-max-function-size=40",
    "-o",
    wasmFile,
  ]);
}

/** The environment in which cargo has the wasm target: rustup's, or else conda-forge's. */
function wasmToolchain() {
  const libraries = spawnSync("rustc", ["--print", "target-libdir", "--target", WASM_TARGET], { encoding: "utf8" });
  if (libraries.status === 0 && existsSync(libraries.stdout.trim())) return {};
  const bin = resolve(".tools/rust-wasm/bin");
  if (!existsSync(bin)) {
    if (spawnSync("rustup", ["target", "add", WASM_TARGET], { stdio: ["ignore", 2, 2] }).status === 0) return {};
    if (spawnSync("micromamba", ["--version"]).error) throw new Error(`Install Rust's ${WASM_TARGET} target first.`);
    run("micromamba", [
      "create",
      "--quiet",
      "--yes",
      "--prefix",
      dirname(bin),
      "--channel",
      "conda-forge",
      ...CONDA_RUST,
    ]);
  }
  return { PATH: bin + delimiter + process.env.PATH };
}
