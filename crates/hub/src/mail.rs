//! The two messages that the hub sends, where the operator has given it an SMTP server.

use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Message, SmtpTransport, Transport};
use trimsail_base::{Error, Result};

use crate::options::variable_pair;

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Mailer {
    transport: SmtpTransport,
    from: Mailbox,
}

impl Mailer {
    pub fn from_environment() -> Result<Option<Self>> {
        let Some((url, from)) = variable_pair("TRIMSAIL_SMTP_URL", "TRIMSAIL_MAIL_FROM")? else { return Ok(None) };
        let transport = SmtpTransport::from_url(&url).map_err(|_| {
            Error::invalid_argument("TRIMSAIL_SMTP_URL must be like smtps://USER:PASSWORD@smtp.example.org")
        })?;
        let from = from.parse().map_err(|_| {
            Error::invalid_argument("TRIMSAIL_MAIL_FROM must be like hub@example.org or Hub <hub@example.org>")
        })?;
        Ok(Some(Self { transport: transport.timeout(Some(TIMEOUT)).build(), from }))
    }

    pub fn send_verification(&self, to: &str, link: &str) {
        let text = format!(
            "Open this link within a day to confirm that this address is yours:\n\n{link}\n\n\
             If you did not make an account, ignore this message.\n"
        );
        self.send(to, "Confirm your email address", text);
    }

    pub fn send_reset(&self, to: &str, link: &str) {
        let text = format!(
            "Open this link within an hour to choose a new password:\n\n{link}\n\n\
             If you did not ask for it, ignore this message. Your password stays as it is.\n"
        );
        self.send(to, "Reset your password", text);
    }

    /// Returns at once, so that no page's delay tells whether an address has an account. A failure goes to the log.
    fn send(&self, to: &str, subject: &str, text: String) {
        let transport = self.transport.clone();
        let to = to.to_owned();
        let message = Message::builder().from(self.from.clone()).subject(subject).header(ContentType::TEXT_PLAIN);
        let deliver = move || -> Result<(), Box<dyn std::error::Error>> {
            let recipient = Mailbox::new(None, to.parse()?);
            transport.send(&message.message_id(None).to(recipient).body(text)?)?;
            Ok(())
        };
        tokio::task::spawn_blocking(move || {
            if let Err(cause) = deliver() {
                tracing::error!(%cause, "a message was not sent");
            }
        });
    }
}
