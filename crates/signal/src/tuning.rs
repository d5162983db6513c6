//! Constants that a search can vary.

pub trait Knobs: Clone {
    /// Each constant's name, its value, and a change that is just large enough to measure.
    fn knobs(&mut self) -> Vec<(&'static str, &mut f32, f32)>;
}

/// Declares an encoder's `Tuning` from lines of `name = value by step`. A step of zero keeps it out of searches.
#[macro_export]
macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident = $value:literal by $step:literal,)*) => {
        /// Every constant that was fitted to images rather than derived.
        #[derive(Clone, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: f32,)*
        }

        impl Tuning {
            pub const FITTED: Self = Self { $($name: $value,)* };
        }

        impl $crate::Knobs for Tuning {
            fn knobs(&mut self) -> Vec<(&'static str, &mut f32, f32)> {
                vec![$((stringify!($name), &mut self.$name, $step),)*]
            }
        }
    };
}
