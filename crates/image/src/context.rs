//! What a caller lends to the library: threads, memory, a way to stop, and a process for the young decoders.

use std::num::NonZero;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use trimsail_base::memory::{Budget, Reservation};
use trimsail_base::{Cancel, Result, cores, program};

/// How a call may use the machine. None of it changes the bytes that come out.
///
/// The default uses every core, sets no budget for memory, and decodes in this process.
#[derive(Clone, Default)]
pub struct Context {
    /// How many threads work on one image.
    pub threads: Threads,
    /// Calls that share a budget wait until their estimate of memory fits in it. One that needs more than the whole
    /// budget runs alone.
    pub memory: Option<Budget>,
    /// Stops the call at its next safe point, with [`Code::Cancelled`](crate::Code::Cancelled).
    pub cancel: Cancel,
    /// Where the young decoders run.
    pub isolation: Isolation,
}

/// How many threads work on one image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Threads {
    /// One for each core, divided among the workers of any batch that trimsail's own queue is running.
    #[default]
    Spare,
    /// At most this many. Use [`Threads::ONE`] if you already convert an image on each core.
    AtMost(NonZero<usize>),
}

/// Where the young decoders, those of HEIC, AVIF, JPEG XL and SVG, run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// In this process. A panic becomes an error, but a hang or an abort is the whole program's.
    #[default]
    None,
    /// In a child process, under limits on time and memory. See [`isolation`](crate::isolation) for what this program
    /// must do.
    Child(PathBuf),
}

impl Context {
    /// The context for a step of a larger job in this process, which reserves its own memory. Decoders run in the
    /// program that `main` gave to `trimsail_base::program`, if it gave one.
    pub fn of_process(cancel: &Cancel) -> Self {
        let isolation = program::path().map_or(Isolation::None, |path| Isolation::Child(path.to_owned()));
        Self { cancel: cancel.clone(), isolation, ..Self::default() }
    }

    /// Waits for room in the budget, if there is one.
    pub(crate) fn reserve(&self, bytes: u64) -> Result<Option<Reservation>> {
        self.memory.as_ref().map(|budget| budget.reserve(bytes, &self.cancel)).transpose()
    }
}

impl Threads {
    /// No thread but the caller's.
    pub const ONE: Self = Self::AtMost(NonZero::<usize>::MIN);

    /// The number for the next step. Spare cores come and go, so ask again for each.
    pub(crate) fn count(self) -> usize {
        match self {
            Self::Spare => cores::per_image(),
            Self::AtMost(count) => count.get(),
        }
    }
}
