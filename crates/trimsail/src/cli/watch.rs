use trimsail_base::Result;
use trimsail_ops::images;

use super::{Exit, Output, convert};

pub fn run(arguments: convert::Arguments, output: &Output) -> Result<Exit> {
    let on_pass = |report: &_| {
        convert::show(report, "", output);
        output.note("watching for changes; Ctrl-C stops");
    };
    images::watch(&arguments.into_request(), &output.context(), &|result| convert::announce(result, output), &on_pass)?;
    Ok(Exit::Done)
}
