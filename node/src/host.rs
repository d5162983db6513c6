//! Keeps a request's buffers alive. They belong to the JavaScript thread that made it, which may be terminated.

use std::cell::OnceCell;
use std::sync::{Arc, PoisonError, RwLock};

use napi::Env;

/// One JavaScript thread. The lock holds whether it has ended.
#[derive(Clone, Default)]
pub struct Host(Arc<RwLock<bool>>);

impl Host {
    /// The one that is calling.
    pub fn of(env: &Env) -> napi::Result<Self> {
        thread_local!(static HOST: OnceCell<Host> = const { OnceCell::new() });
        HOST.with(|known| {
            if known.get().is_none() {
                env.add_env_cleanup_hook(known.get_or_init(Self::default).clone(), Self::end)?;
            }
            Ok(known.get_or_init(Self::default).clone())
        })
    }

    /// Runs `work` unless the thread has ended, and holds its end back meanwhile.
    pub fn while_alive(&self, work: impl FnOnce()) {
        let has_ended = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if !*has_ended {
            work();
        }
    }

    fn end(self) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}
