//! The `watch` command.

use trimsail_base::Result;
use trimsail_ops::images;

use super::{Exit, Output, convert, converted};

pub fn run(arguments: convert::Arguments, output: &Output) -> Result<Exit> {
    let on_pass = |report: &_| {
        converted::show(report, "", output);
        output.note("watching for changes; Ctrl-C stops");
    };
    let on_file = |result: &_| convert::announce(result, output);
    images::watch(&arguments.into_request(), &output.context(), &on_file, &on_pass, &|error| {
        convert::wait(error, output)
    })?;
    Ok(Exit::Done)
}
