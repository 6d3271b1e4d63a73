//! The loop over epochs.

use gradflow_datasets::Augmentation;

use crate::augment::{self, Augmented};
use crate::bar::Bar;
use crate::bound::Bound;
use crate::divergence::{self, Batches, Stage};
use crate::error::require;
use crate::history::VALIDATION;
use crate::split::shuffle_seed;
use crate::trainer::{SCORING_BATCH, mean_by_rows};
use crate::{Callback, Data, Fit, History, Progress, Result, Trainer};

/// What stays the same from epoch to epoch.
pub(crate) struct Run<'a> {
    pub(crate) training: Bound<'a>,
    pub(crate) validation: Option<Bound<'a>>,
    pub(crate) batch_size: usize,
    pub(crate) shuffles: bool,
    pub(crate) augmentation: Option<Augmentation>,
}

pub(crate) fn fit(trainer: &mut Trainer, data: &Data<'_>, settings: Fit<'_>) -> Result<History> {
    let Fit { epochs, batch_size, shuffles, augmentation, split, shows_progress, mut callbacks, .. } =
        settings;
    require!(batch_size > 0, "the batch size must be at least 1");
    let (training, validation) = split.bind(trainer, data)?;
    let run = Run { training, validation, batch_size, shuffles, augmentation };

    let mut progress = Progress::new(trainer);
    #[cfg(feature = "checkpoint")]
    let (checkpoints, mut saved) = settings.checkpoints.open(&run, epochs, &mut progress, &callbacks)?;
    #[cfg(not(feature = "checkpoint"))]
    let mut saved = Vec::<crate::CallbackState>::new();
    let seed = progress.trainer.session.seed();
    let mut images =
        run.augmentation.map(|settings| augment::prepare(settings, &data.features, seed)).transpose()?;
    for callback in &mut callbacks {
        let own = callback.save().and_then(|own| saved.iter().position(|state| state.name == own.name));
        callback.start(&mut progress, own.map(|at| saved.remove(at).tensors))?;
    }

    let mut train = || {
        let bar = Bar::new(shows_progress, progress.history.epochs(), epochs);
        while progress.history.epochs() < epochs && !progress.is_stopping() {
            run.epoch(progress.trainer, images.as_deref_mut(), &mut progress.history)?;
            if !callbacks.is_empty() {
                bar.aside(|| {
                    callbacks.iter_mut().try_for_each(|callback| callback.after_epoch(&mut progress))
                })?;
            }
            bar.show(&progress.history);
            #[cfg(feature = "checkpoint")]
            if let Some(checkpoints) = &checkpoints {
                let is_last = progress.history.epochs() == epochs || progress.is_stopping();
                checkpoints.write_if_due(is_last, &mut progress, &callbacks)?;
            }
        }
        Ok(())
    };
    let trained = train();
    // Every callback finishes whatever happened, so that logs are whole and the best weights come back.
    let finish = |outcome: Result<()>, callback: &mut Box<dyn Callback + '_>| {
        outcome.and(callback.finish(&mut progress))
    };
    callbacks.iter_mut().fold(trained, finish)?;
    Ok(progress.history)
}

impl Run<'_> {
    /// Trains for one epoch and records its scores, or fails and changes nothing.
    fn epoch(
        &self,
        trainer: &mut Trainer,
        images: Option<&mut (dyn Augmented + '_)>,
        history: &mut History,
    ) -> Result<()> {
        let mut before = trainer.clone();
        let scored = self
            .train(trainer, &mut before, images, history)
            .and_then(|loss| self.score(trainer, loss, history));
        scored.map(|scores| history.push(scores)).inspect_err(|_| *trainer = before)
    }

    fn train(
        &self,
        trainer: &mut Trainer,
        before: &mut Trainer,
        images: Option<&mut (dyn Augmented + '_)>,
        history: &History,
    ) -> Result<f64> {
        let draw = trainer.session.get(trainer.shuffles)?.item::<i64>()?.wrapping_add(1);
        trainer.session.set(trainer.shuffles, draw)?;
        let shuffle = self.shuffles.then(|| shuffle_seed(trainer.session.seed(), draw as u64));

        let (rows, epoch) = (&self.training.rows, self.training.batches(self.batch_size, shuffle));
        let augmented = images.map(|images| self.training.feeds_with(images.epoch(draw as usize)));
        let feeds = augmented.as_ref().unwrap_or(&self.training.feeds);
        let (_, losses) = trainer.session.run_epoch((trainer.step, trainer.loss), feeds, &epoch)?;
        let loss = mean_by_rows(&losses.to_vec()?, self.batch_size, rows.len());
        if loss.is_finite() && trainer.session.stayed_finite_since(&mut before.session)? {
            return Ok(loss);
        }
        let order = epoch.order(rows.len());
        let batches = Batches { stage: Stage::Training, feeds, rows: &order, size: self.batch_size };
        Err(divergence::explain(before.clone(), &batches, history)?.into())
    }

    /// The epoch's entries in the history.
    fn score(&self, trainer: &mut Trainer, loss: f64, history: &History) -> Result<Vec<(String, f64)>> {
        let mut entries = vec![("loss".to_owned(), loss)];
        if let Some(validation) = &self.validation {
            let (loss, seen) = trainer.score_loss(validation)?;
            if !loss.is_finite() {
                let batches = Batches {
                    stage: Stage::Validation,
                    feeds: &validation.feeds,
                    rows: &validation.rows,
                    size: SCORING_BATCH,
                };
                return Err(divergence::explain(trainer.clone(), &batches, history)?.into());
            }
            let scores = trainer.scores(loss, &seen)?;
            entries.extend(scores.iter().map(|(name, value)| (format!("{VALIDATION}{name}"), value)));
        } else if !trainer.task.metrics.is_empty() {
            let (loss, seen) = trainer.score_loss(&self.training)?;
            entries.extend(trainer.scores(loss, &seen)?.metrics);
        }
        Ok(entries)
    }
}
