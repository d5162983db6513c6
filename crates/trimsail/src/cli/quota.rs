use trimsail_ops::wordpress::{Advice, account};

use super::{Exit, Output};

pub fn run(output: &Output) -> Exit {
    let quota = account::quota();
    output.finish(&quota.sentence(), &quota, |_| Ok(()));
    Exit::Done
}
