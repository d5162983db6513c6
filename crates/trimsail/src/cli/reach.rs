//! The flags that say which hosts may be contacted. Only the person who starts trimsail can set them.

use clap::Args;
use trimsail_ops::pages::audit::shell_word;
use trimsail_web::{AllowedHost, Guard};

#[derive(Args, Clone)]
#[group(skip)]
pub struct Arguments {
    /// Also fetch from this private or local server, such as localhost:5173; may be repeated
    #[arg(long, value_name = "HOST:PORT")]
    allow_host: Vec<AllowedHost>,
    /// Contact no host but those that this command line names
    #[arg(long)]
    offline: bool,
}

impl Arguments {
    /// The same flags, for a command that is printed.
    pub fn words(&self) -> Vec<String> {
        let hosts = self.allow_host.iter().map(|host| format!("--allow-host {}", shell_word(&host.to_string())));
        hosts.chain(self.offline.then(|| "--offline".to_owned())).collect()
    }

    pub fn into_guard(self) -> Guard {
        if self.offline { Guard::closed() } else { Guard::internet() }.allowing(self.allow_host)
    }
}
