//! Stand-ins for the methods of features that are off. A call to one cannot compile, and the compiler then
//! names the feature where it would otherwise find no such method.

#[cfg(not(feature = "checkpoint"))]
mod checkpoint {
    #[diagnostic::on_unimplemented(
        message = "this needs gradflow's feature `checkpoint`",
        note = "run `cargo add gradflow --features checkpoint`"
    )]
    pub trait Enabled {}

    #[doc(hidden)]
    impl crate::Fit<'_> {
        pub fn checkpoint(self, _: impl Enabled) -> Self {
            self
        }
    }

    #[doc(hidden)]
    impl crate::Trainer {
        pub fn save_weights(&mut self, _: impl Enabled) -> crate::Result<()> {
            Ok(())
        }
    }
}

#[cfg(not(feature = "plot"))]
mod plot {
    #[diagnostic::on_unimplemented(
        message = "this needs gradflow's feature `plot`",
        note = "run `cargo add gradflow --features plot`"
    )]
    pub trait Enabled {}

    macro_rules! stand_ins {
        ($($owner:ty, ($($argument:ty)?);)*) => {$(
            #[doc(hidden)]
            impl $owner {
                pub fn plot<'a>(&'a self, $(_: $argument)?)
                where
                    &'a Self: Enabled,
                {
                }
            }
        )*};
    }

    stand_ins! {
        crate::History, ();
        crate::metrics::RocCurve, ();
        crate::metrics::ConfusionMatrix, (impl Sized);
    }
}
