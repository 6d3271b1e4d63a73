//! Augments features whose number type is known only at run time.

use gradflow_datasets::{Augmentation, Pixel};
use gradflow_graph::Values;
use gradflow_graph::ndarray::{ArrayView, IxDyn};
use gradflow_tensor::Primitive;

use crate::Result;
use crate::error::invalid;

/// The features of each epoch.
pub(crate) trait Augmented {
    fn epoch(&mut self, epoch: usize) -> Values<'_>;
}

impl<P: Pixel + Primitive> Augmented for gradflow_datasets::Augmented<'_, P, IxDyn> {
    fn epoch(&mut self, epoch: usize) -> Values<'_> {
        Self::epoch(self, epoch).into()
    }
}

type Prepared<'a> = Result<Box<dyn Augmented + 'a>>;

pub(crate) fn prepare<'a>(settings: Augmentation, features: &'a Values<'_>, seed: u64) -> Prepared<'a> {
    [prepare_as::<u8>, prepare_as::<f32>, prepare_as::<f64>]
        .iter()
        .find_map(|prepare| prepare(settings, features, seed))
        .ok_or_else(|| {
            invalid!("augmented features must be u8, f32 or f64; convert them with `map_features`")
        })?
}

fn prepare_as<'a, P: Pixel + Primitive>(
    settings: Augmentation,
    features: &'a Values<'_>,
    seed: u64,
) -> Option<Prepared<'a>> {
    let images = ArrayView::from_shape(features.dims(), features.as_slice::<P>()?).ok()?;
    Some(match settings.apply(images, seed) {
        Ok(augmented) => Ok(Box::new(augmented)),
        Err(cause) => Err(invalid!("cannot augment the features: {cause}")),
    })
}
