//! What autoencoders, agents and recommenders need.

use gradflow::autograd::check_gradients;
use gradflow::prelude::*;

use crate::support::*;

#[test]
fn pick_takes_one_element_of_each_row() -> Outcome {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_, 3]);
    let (mut session, feeds) = (Session::new(&graph), [x.feed(vec![[1, 2, 3], [4, 5, 6]])]);
    assert_eq!(session.eval(x.pick([2, 0]), &feeds)?, tensor![3.0, 4.0]);
    check_gradients(x.pick([2, 0]), &feeds, |y, feeds| session.eval(y, feeds))?;
    assert_fails_with(session.eval(x.pick([2, 3]), &feeds), &["pick", "index 3 in row 1"]);
    assert_fails_with(x.pick([[2], [0]]).check(), &["one index for each row"]);
    Ok(())
}

#[test]
fn top_k_ranks_as_a_stable_sort_does() -> Outcome {
    let (graph, mut dice) = (Graph::new(), Dice::new(3));
    let x = graph.placeholder::<f32>("x", shape![_, _]);
    let choices = [f32::NEG_INFINITY, -1.0, 0.0, 0.5, 2.0, f32::INFINITY, f32::NAN];
    let rows: Vec<[f32; 20]> = (0..30).map(|_| [(); 20].map(|()| dice.pick(&choices))).collect();
    let sorted = |row: &[f32; 20]| {
        let mut order = Vec::from_iter(0..20);
        order.sort_by(|&a, &b| row[b].total_cmp(&row[a]));
        order
    };
    let expected: Vec<usize> = rows.iter().flat_map(sorted).collect();
    for options in every_configuration() {
        let mut session = Session::with_options(&graph, options);
        assert_eq!(session.eval(x.top_k(20), [x.feed(&rows)])?.to_vec::<usize>()?, expected);
        assert_fails_with(session.eval(x.top_k(3), [x.feed([[1, 2]])]), &["top_k", "fewer than 3"]);
    }
    let integers = graph.constant::<i32>([3, 9, 5]);
    assert_eq!(Session::new(&graph).eval(integers.top_k(2), [])?, tensor![1i64, 2]);
    assert_fails_with(integers.top_k(4).check(), &["from 1 to 3"]);
    Ok(())
}

#[test]
fn elements_come_out_as_any_type_that_holds_them() -> Outcome {
    assert_eq!(tensor![0.0, 255.0].to_vec::<u8>()?, [0, 255]);
    assert_fails_with(tensor![-1].item::<usize>(), &["-1", "usize"]);
    assert_fails_with(tensor![256].item::<u8>(), &["256", "u8"]);
    Ok(())
}

#[test]
fn lazy_adam_is_adam_on_the_rows_in_use_and_leaves_the_others() -> Outcome {
    let tables = |adam: AdamW| -> gradflow::Result<[Vec<f64>; 2]> {
        let graph = Graph::new();
        let ids = graph.placeholder::<i32>("ids", shape![_]);
        let table = graph.variable::<f64>("table", [1, 2]);
        let (step, mut session) = (adam.minimize(table.gather(ids, 0).square().sum())?, Session::new(&graph));
        session.run(step, [ids.feed([0, 1, 0])])?;
        let first = session.get(table)?.to_vec()?;
        session.run(step, [ids.feed([0, 0, 0])])?;
        Ok([first, session.get(table)?.to_vec()?])
    };
    let ([first, dense], [_, lazy]) = (tables(AdamW::new(0.1))?, tables(AdamW::new(0.1).lazy())?);
    assert!(dense[1] < first[1] - 0.01, "plain Adam coasts");
    assert_eq!(first_difference(&lazy, &[dense[0], first[1]], 1e-12), None);
    Ok(())
}

#[test]
fn a_named_sequential_scopes_its_variables_once() -> Outcome {
    let graph = Graph::new();
    let network = Sequential::new().named("encoder").then(Dense::new(2).without_bias());
    graph.placeholder::<f32>("x", shape![_, 2]).apply(&network).apply(&network).check()?;
    assert_eq!(graph.variables().len(), 1);
    assert_eq!(network.variables()[0].name()?, "encoder/dense/weights");
    Ok(())
}

#[test]
fn a_trainers_model_takes_every_input_that_it_needs() -> Outcome {
    let graph = Graph::new();
    let [a, b, _unused] = ["a", "b", "unused"].map(|name| graph.placeholder::<f32>(name, shape![_]));
    let product = graph.variable::<f32>("w", 2) * a * b;
    let model = Task::regression(a, product).minimize(Adam::new(0.1))?.model()?;
    assert_eq!(model.inputs().len(), 2);
    assert_eq!(model.predict([("b", [3]), ("a", [5])], "output")?, tensor![30f32]);
    Ok(())
}

#[test]
fn an_autoencoder_trains_the_same_with_or_without_labels() -> Outcome {
    let (graph, points) = (Graph::new(), datasets::ToySet::Moons.generate());
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let drawn = x.apply(Dense::new(1)).apply(Dense::new(2));
    let mut trainer = Task::new(x, x, drawn, drawn.squared_error(x)).minimize(Adam::new(0.1))?;
    let with_labels = trainer.clone().fit(&points, Fit::epochs(2))?;
    assert_eq!(trainer.fit(Data::unlabelled(&points.features), Fit::epochs(2))?, with_labels);
    Ok(())
}

#[test]
fn a_trainers_profile_times_the_update_and_changes_nothing() -> Outcome {
    let (graph, points) = (Graph::new(), datasets::ToySet::Moons.generate());
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let mut trainer = Task::classification(x, x.apply(Dense::new(2))).minimize(Adam::new(0.1))?;
    let before = state_bits(&mut trainer.session);
    assert!(format!("{:#}", trainer.profile(&points, 100)?).contains("adam/"));
    assert_eq!(state_bits(&mut trainer.session), before);
    Ok(())
}
