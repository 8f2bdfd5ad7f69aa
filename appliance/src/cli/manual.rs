//! Manual pages and shell completions, made from the same definitions as `--help`.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use jiff::civil::Date;

use super::{Cli, output};

const FOOTER: &str = r#".SH "EXIT STATUS"
0 when done, 1 on failure, and 2 for wrong usage.
.SH FILES
.TP
.I /var/lib/amphikey
The node's keys, registry and evidence, and its configuration in \fIamphikey.toml\fR.
.TP
.I /etc/amphikey/service.conf
How systemd runs the node.
.TP
.I /usr/share/doc/amphikey
The manual.
"#;

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Debug, clap::Args)]
pub struct Pages {
    /// Where the pages go
    folder: PathBuf,
    /// The date that they carry
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Date,
}

pub fn print_completions(args: Completions) -> Result<()> {
    // The generator panics if it cannot write, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "amphikey", &mut script);
    output::print(str::from_utf8(&script)?)
}

pub fn write_pages(args: Pages) -> Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    fs::create_dir_all(&args.folder)
        .and_then(|()| write_tree(&command, &args))
        .with_context(|| format!("cannot write to {}", args.folder.display()))
}

fn write_tree(command: &Command, pages: &Pages) -> io::Result<()> {
    let page = Man::new(command.clone())
        .date(pages.date.to_string())
        .source(concat!("AmphiKey ", env!("CARGO_PKG_VERSION")))
        .manual("AmphiKey Manual");
    let mut text = Vec::new();
    page.render(&mut text)?;
    text.extend(FOOTER.as_bytes());
    fs::write(pages.folder.join(page.get_filename()), text)?;

    let mut shown = command.get_subcommands().filter(|sub| !sub.is_hide_set());
    shown.try_for_each(|subcommand| write_tree(subcommand, pages))
}
