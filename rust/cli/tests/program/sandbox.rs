//! A scratch folder to run the program in.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ghost_core::{Document, Limits};
use tempfile::TempDir;

pub const WALK: &str = "tick,x,y,rotation,keys\n0,1.5,2,0,0\n1,12.5,4,0.5,3\n2,23.5,6,1,3\n";

pub struct Sandbox(TempDir);

pub struct Output {
    pub code: i32,
    pub out: String,
    pub errors: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn save(&self, name: &str, document: &Document) {
        self.write(name, document.write(&Limits::FORMAT).unwrap());
    }

    /// The program with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ghost"));
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        Output {
            code: output.status.code().unwrap(),
            out: String::from_utf8_lossy(&output.stdout).into(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert_eq!(
            output.code, 0,
            "{arguments}: {}{}",
            output.errors, output.out
        );
        output.out
    }

    /// Imports `csv` as the ghost `name`.
    #[track_caller]
    pub fn import(&self, name: &str, csv: impl AsRef<[u8]>, options: &str) {
        self.write("in.csv", csv);
        self.ok(&format!("import in.csv -o {name} {options}"));
    }
}

/// What export prints after `csv` is imported.
#[track_caller]
pub fn through(csv: impl AsRef<[u8]>, options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.import("a.ghost", csv, options);
    sandbox.ok("export a.ghost")
}

/// The rows of a table, by column name.
pub fn rows(csv: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

pub fn column(csv: &str, name: &str) -> Vec<String> {
    rows(csv).iter().map(|row| row[name].clone()).collect()
}

pub fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name)
        .iter()
        .map(|cell| cell.parse().unwrap())
        .collect()
}

pub fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
