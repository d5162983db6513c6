//! The `quota` command.

use trimsail_base::Result;
use trimsail_ops::wordpress::{self, Advice};

use super::{Exit, Output};

pub fn run(output: &Output) -> Result<Exit> {
    let quota = wordpress::quota()?;
    output.finish(&quota.sentence(), &quota, |_| Ok(()));
    Ok(Exit::Done)
}
