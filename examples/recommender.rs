//! Learns a vector for each user and each item from a million made-up ratings, and recommends items. The run
//! fails unless held-out ratings are predicted nearly to their noise, and the recommendations are nearly the
//! best there are. The argument is a seed.

use gradflow::datasets::RandomState;
use gradflow::ndarray::{Array1, s};
use gradflow::prelude::*;
use gradflow_examples::seed;

const USERS: usize = 20_000;
const ITEMS: usize = 2_000;
const RATINGS: usize = 1_000_000;
const NOISE: f64 = 0.3;
const EPOCHS: usize = 6;
const BATCH: usize = 512;

fn main() -> gradflow::Result<()> {
    // What the model never sees: four tastes of each user, and how much each item suits each taste.
    let mut random = RandomState::new(seed()?);
    let (tastes, traits) = (random.normal(0.0, 0.5, (USERS, 4))?, random.standard_normal((ITEMS, 4)));
    let liking = |user: usize, item: usize| 3.0 + tastes.row(user).dot(&traits.row(item));
    let raters = random.randint(0..USERS as i64, RATINGS)?;
    let rated = random.randint(0..ITEMS as i64, RATINGS)?;
    let ratings = Array1::from_shape_fn(RATINGS, |row| {
        liking(raters[row] as usize, rated[row] as usize) + NOISE * random.next_normal()
    });

    let graph = Graph::with_seed(seed()?);
    let [user, item] = ["user", "item"].map(|name| graph.placeholder::<i64>(name, shape![_]));
    let (users, items) = (Embedding::new(USERS, 8).named("users"), Embedding::new(ITEMS, 8).named("items"));
    let (user_vector, item_vector) = (user.apply(&users), item.apply(&items));
    let predicted = graph.variable::<f32>("mean", 3.0) + (user_vector * item_vector).sum_over(1);

    // A penalty on the batch's vectors, and a lazy Adam, let a step touch only those rows of the tables.
    let penalty = 0.05 * (user_vector.square() + item_vector.square()).mean();
    let adam = Adam::new(Cosine::new(0.02, EPOCHS * RATINGS / BATCH)).lazy();
    let mut trainer =
        Task::regression(user, predicted).penalty(penalty).metric(metrics::Rmse).minimize(adam)?;

    let all = Data::new(&raters, &ratings).with(item.feed(&rated));
    let (train, test) = (all.clone().rows(RATINGS / 10..RATINGS), all.rows(0..RATINGS / 10));
    println!("{}", trainer.fit(train, Fit::epochs(EPOCHS).batch_size(BATCH).validation_split(0.02))?);
    let scores = trainer.evaluate(test)?;
    println!("held out: {scores}; the noise is {NOISE}, and the ratings spread by {:.2}", ratings.std(0.0));
    assert!(scores.get("rmse").is_some_and(|rmse| rmse < 1.25 * NOISE));

    let catalogue = graph.range::<i64>(ITEMS).apply(&items);
    let best = user_vector.matmul(catalogue.t()).top_k(10);
    let recommender = Model::new(&mut trainer.session, [("user", user)], [("items", best)])?;
    let recommended = recommender.predict([("user", Vec::from_iter(0..200))], "items")?.to_vec::<usize>()?;
    println!("for user 0: items {:?}", &recommended[..10]);

    let truth = 3.0 + tastes.slice(s![..200, ..]).dot(&traits.t());
    let (mut got, mut possible) = (0.0, 0.0);
    for (likings, items) in truth.rows().into_iter().zip(recommended.chunks(10)) {
        let mut sorted = likings.to_vec();
        sorted.sort_by(f64::total_cmp);
        got += items.iter().map(|&item| likings[item]).sum::<f64>() / 2000.0;
        possible += sorted[ITEMS - 10..].iter().sum::<f64>() / 2000.0;
    }
    println!("200 users would rate their ten items {got:.2}; the best ten {possible:.2}, and any ten 3");
    assert!(got - 3.0 > 0.9 * (possible - 3.0));
    Ok(())
}
