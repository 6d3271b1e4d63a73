//! Convolution and pooling beyond the recorded cases.

use gradflow::ndarray::Array4;
use gradflow::prelude::*;
use gradflow::runtime::{Optimization, Options, Threads};

use crate::support::*;

fn random_sliding(dice: &mut Dice) -> Sliding {
    let mut sides = || [1 + dice.below(3), 1 + dice.below(3)];
    let (stride, dilation) = (sides(), sides());
    Sliding { stride, dilation, padding: dice.pick(Padding::ALL) }
}

/// From the definition, with TensorFlow's rule for same padding.
fn convolved(images: &Array4<f64>, filters: &Array4<f64>, sliding: Sliding) -> Array4<f64> {
    let [(height, top), (width, left)] = [0, 1].map(|axis| {
        let (size, stride) = (images.shape()[axis + 1], sliding.stride[axis]);
        let reach = (filters.shape()[axis] - 1) * sliding.dilation[axis] + 1;
        let count = if sliding.padding == Padding::Same { size } else { size + 1 - reach }.div_ceil(stride);
        (count, ((count - 1) * stride + reach).saturating_sub(size) / 2)
    });
    Array4::from_shape_fn((images.dim().0, height, width, filters.dim().3), |(image, y, x, output)| {
        let terms = filters.indexed_iter().filter(|(at, _)| at.3 == output).filter_map(
            |((dy, dx, input, _), weight)| {
                let y = (y * sliding.stride[0] + dy * sliding.dilation[0]).checked_sub(top)?;
                let x = (x * sliding.stride[1] + dx * sliding.dilation[1]).checked_sub(left)?;
                Some(images.get((image, y, x, input))? * weight)
            },
        );
        terms.sum()
    })
}

#[test]
fn strides_and_dilations_follow_the_definition_and_so_do_their_gradients() -> Outcome {
    let mut dice = Dice::new(1);
    for _ in 0..150 {
        let (sliding, inputs, outputs) =
            (random_sliding(&mut dice), dice.pick(&[1, 3, 17]), dice.pick(&[1, 2, 18]));
        let sizes = [7 + dice.below(4), 7 + dice.below(4), 1 + dice.below(3), 1 + dice.below(3)];
        let (images, filters) =
            (dice.array((2, sizes[0], sizes[1], inputs)), dice.array((sizes[2], sizes[3], inputs, outputs)));
        let want = convolved(&images, &filters, sliding);
        let (upstream, other_images, other_filters) =
            (dice.array(want.dim()), dice.array(images.dim()), dice.array(filters.dim()));

        let graph = Graph::new();
        let (x, w) =
            (graph.placeholder::<f64>("x", shape![_, _, _, _]), graph.placeholder::<f64>("w", shape![..]));
        let y = x.conv2d(w, sliding);
        let slopes = gradients((y * &upstream).sum(), [x, w])?;
        let fetches = (y, (slopes[0] * &other_images).sum(), (slopes[1] * &other_filters).sum());
        let got = Session::new(&graph).run(fetches, [x.feed(&images), w.feed(&filters)])?;
        assert_close(&got.0, &want, 1e-12);
        // A convolution is linear in each input, so its slope in a direction is its value there.
        assert_close(&got.1, (convolved(&other_images, &filters, sliding) * &upstream).sum(), 1e-11);
        assert_close(&got.2, (convolved(&images, &other_filters, sliding) * &upstream).sum(), 1e-11);
    }
    Ok(())
}

#[test]
fn gradients_go_to_the_third_order() -> Outcome {
    const STEP: f64 = 1e-6;
    let mut dice = Dice::new(2);
    for _ in 0..12 {
        let (graph, sliding) = (Graph::new(), random_sliding(&mut dice));
        let starts = [dice.array((2, 9, 8, 2)), dice.array((2, 3, 2, 3))];
        let [x, w] = starts.each_ref().map(|start| *graph.variable::<f64>("v", start));
        let features = x.pad(1, 1, 2).pad(-2, 2, 0).conv2d(w, sliding).tanh();
        let pooled =
            features.max_pool(Window::new([2, 3]).stride(1).same()).square().avg_pool(Window::new(2).same());
        let (mut y, mut session) = (pooled.global_avg_pool().sin().sum(), Session::new(&graph));
        for _ in 0..3 {
            let slopes = gradients(y, [x, w])?;
            for ((input, start), &slope) in [x, w].into_iter().zip(&starts).zip(&slopes) {
                let direction = dice.array(start.dim());
                let mut at = |step: f64| {
                    session.eval(y, [input.feed(start + step * &direction)]).unwrap().item::<f64>().unwrap()
                };
                let numeric = (at(STEP) - at(-STEP)) / (2.0 * STEP);
                assert_close(&session.eval((slope * &direction).sum(), [])?, numeric, 1e-6);
            }
            y = slopes[0].sin().sum() + slopes[1].sin().sum();
        }
    }
    Ok(())
}

#[test]
fn sequences_padding_and_global_pools_have_their_values() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, _, 1]);
    let differences =
        Conv::sequence(1, 2).dilation(2).valid().filters(tensor![[[-1]], [[1]]]).bias(tensor![10]);
    for (y, want) in [
        (x.apply(differences), tensor![[[13], [10], [9]]]),
        (x.conv1d([[[1]], [[1]], [[1]]], Sliding::same().stride(2)), tensor![[[3], [8], [5]]]),
        (x.max_pool(2), tensor![[[2], [4]]]),
        (x.avg_pool(Window::new(2).same()), tensor![[[1.5], [3.0], [3.0]]]),
        (x.slice(1, ..1).pad(1, 2, 1), tensor![[[0], [0], [1], [0]]]),
        (x.global_max_pool(), tensor![[4]]),
        (x.expand_dims(2).global_avg_pool(), tensor![[2.4]]),
    ] {
        assert_close(&Session::new(&graph).run(y, [x.feed([[[1], [2], [4], [2], [3]]])])?, &want, 1e-6);
    }
    Ok(())
}

#[test]
fn an_empty_batch_gives_empty_results_and_zero_gradients() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 4, 4, 1]);
    let y = x.apply(Conv::new(2, 3)).max_pool(2);
    let fetches = (y, gradient(y.sum(), graph.variables()[0])?);
    let got = Session::new(&graph).run(fetches, [x.feed(Array4::<f32>::zeros((0, 4, 4, 1)))])?;
    assert_eq!(got.0.dims(), [0, 2, 2, 2]);
    assert_close(&got.1, Array4::<f64>::zeros((3, 3, 1, 2)), 0.0);
    Ok(())
}

#[test]
fn mistakes_name_their_cause_and_place() {
    let graph = Graph::new();
    let (x, flat) =
        (graph.placeholder::<f32>("x", shape![_, 4, 5, 3]), graph.placeholder::<f32>("flat", shape![_, 60]));
    assert_fails_with(
        flat.apply(Conv::new(8, 3)).check(),
        &["[batch, height, width, channels]", "reshape", file!()],
    );
    assert_fails_with(
        x.apply(Conv::new(8, 3).dilation(2).valid()).check(),
        &["5 pixels", "height is only 4", file!()],
    );
    assert_fails_with(
        x.conv2d(graph.zeros::<f32>([3, 3, 1, 8]), Padding::Same).check(),
        &["[3, 3, 1, 8]", file!()],
    );
    assert_fails_with(x.apply(Conv::new(8, 3).stride(0)).check(), &["stride must be from 1", file!()]);
    assert_fails_with(x.apply(Conv::sequence(8, 3)).check(), &["[batch, length, channels]", file!()]);
    assert_fails_with(x.max_pool(usize::MAX).check(), &["max_pool", "to 4096", file!()]);
    assert_fails_with(x.cast::<i32>().avg_pool(2).check(), &["needs floats", file!()]);
    assert_fails_with(flat.global_avg_pool().check(), &["not [?, 60]", file!()]);
}

#[test]
fn a_network_trains_alike_in_every_configuration_and_to_the_same_bits_on_one_thread() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_, 21, 20, 3]);
    let first = x.apply(Conv::new(17, 3)).relu().max_pool(Window::new(3).stride(2).same());
    let second =
        first.apply(Conv::new(32, 3).stride(2)).relu().max_pool(2).apply(Conv::new(5, 1)).avg_pool(2);
    let step = GradientDescent::new(0.5).minimize((second - 1).square().mean())?;
    let feeds = [x.feed(Dice::new(3).array((30, 21, 20, 3)))];
    let trained = |options| {
        let mut session = Session::with_options(&graph, options);
        session.run(step, &feeds).and(session.run(step, &feeds)).and(session.eval(second, &feeds))
    };
    let usual = trained(Options::default())?;
    for options in every_configuration() {
        assert_close(&trained(options)?, &usual, 1e-12);
    }
    assert_eq!(bits(&trained(Options { threads: Threads::Caller, ..Options::default() })?), bits(&usual));
    Ok(())
}

#[test]
fn predictions_pool_inside_the_convolution_to_the_same_values() -> Outcome {
    let (graph, mut images) = (Graph::new(), Dice::new(4).array((3, 13, 12, 2)));
    images[(1, 5, 5, 0)] = f64::NAN;
    let x = graph.placeholder::<f64>("x", shape![_, 13, 12, 2]);
    let features = x.apply(Conv::new(19, 3).stride([1, 2]).bias(Init::Normal(1.0))).relu();
    for (window, is_fused) in
        [(Window::new([2, 3]), true), (Window::new(2).same(), false), (Window::new(3).stride(2), false)]
    {
        let (y, feeds, mut session) = (features.max_pool(window), [x.feed(&images)], Session::new(&graph));
        assert_eq!(session.plan(y, &feeds)?.to_string().contains("pooled windows"), is_fused);
        assert_close(&session.run(y, &feeds)?, &session.run_in(Mode::Training, y, &feeds)?, 1e-12);
    }
    Ok(())
}

#[test]
fn a_gradient_from_a_max_pool_is_spread_to_the_same_values() -> Outcome {
    let mut dice = Dice::new(5);
    for _ in 0..20 {
        let (graph, sliding) = (Graph::new(), random_sliding(&mut dice));
        let x = graph.placeholder::<f64>("x", shape![_, 17, 16, 9]);
        let pooled = x.conv2d(graph.constant::<f64>(dice.array((3, 2, 9, 33))), sliding).relu().max_pool(2);
        let (slope, feeds) = (gradient(pooled.sin().sum(), x)?, [x.feed(dice.array((3, 17, 16, 9)))]);
        let mut session = Session::new(&graph);
        assert!(session.plan(slope, &feeds)?.to_string().contains("spread windows"));
        let plain = Options { optimization: Optimization::None, ..Options::default() };
        assert_close(
            &session.run(slope, &feeds)?,
            &Session::with_options(&graph, plain).run(slope, &feeds)?,
            1e-11,
        );
    }
    Ok(())
}
