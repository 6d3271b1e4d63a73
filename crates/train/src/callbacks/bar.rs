use std::collections::BTreeMap;

use gradflow_graph::Tensor;
use indicatif::{ProgressBar, ProgressStyle};

use crate::history::summary;
use crate::{Callback, Progress, Result};

/// A bar of epochs on standard error. indicatif hides it unless that is a terminal.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new(epochs: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:16} epoch {pos}/{len}, {eta} left  {wide_msg}");
        Self(ProgressBar::new(epochs as u64).with_style(style.expect("the template is fixed")))
    }
}

impl Callback for Bar {
    fn start(&mut self, progress: &mut Progress<'_>, _: Option<BTreeMap<String, Tensor>>) -> Result<()> {
        self.0.set_position(progress.history.epochs() as u64);
        self.0.reset_eta();
        Ok(())
    }

    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        self.0.inc(1);
        self.0.set_message(summary(progress.history.latest()));
        Ok(())
    }

    fn finish(&mut self, _: &mut Progress<'_>) -> Result<()> {
        self.0.finish_and_clear();
        Ok(())
    }
}
