//! The `variants` command.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::pages::variants::{self, Request};

use super::output::{counted, printable};
use super::{Exit, Output, policy};

#[derive(Args)]
pub struct Arguments {
    /// Write to this folder [default: beside the source]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Up to six widths, such as 400,800,1200 [default: chosen from the image's size]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    widths: Vec<NonZero<u32>>,
    /// The sizes attribute of the markup: how wide the image is drawn [default: 100vw]
    #[arg(long, value_name = "CSS")]
    sizes: Option<String>,
    #[command(flatten)]
    shared: policy::Arguments,
}

pub fn run(Arguments { output: folder, widths, sizes, shared }: Arguments, output: &Output) -> Result<Exit> {
    let request = Request { image: shared.file.clone().into(), policy: shared.policy(), widths, sizes, output: folder };
    let report =
        variants::run(&request, &shared.destination(), &output.context()).map_err(policy::suggest_overwrite)?;
    let verdicts: Vec<_> = report.variants.iter().map(|variant| &variant.verdict).collect();
    report
        .warnings
        .iter()
        .chain(verdicts.iter().flat_map(|verdict| &verdict.warnings).collect::<BTreeSet<_>>())
        .for_each(|warning| output.warn(warning));
    let accepted = verdicts.iter().filter(|verdict| verdict.accepted().is_some()).count();
    let mut summary = format!("Accepted {accepted} of {}", counted(verdicts.len(), "variant"));
    let up_to_date = report.variants.iter().filter(|variant| variant.is_up_to_date).count();
    if up_to_date > 0 {
        summary += &format!("; {up_to_date} up to date");
    }
    output.finish(&summary, &report, |text| {
        policy::draw_verdicts(text, &shared.file, &verdicts)?;
        report.markup.iter().try_for_each(|markup| writeln!(text, "{}\n", printable(markup)))
    });
    Ok(policy::exit(&verdicts))
}
