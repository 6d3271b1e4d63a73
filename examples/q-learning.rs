//! Deep Q-learning, with a replay buffer and a target network, balances a pole on a cart. The run fails
//! unless the agent then averages 400 of at most 500 steps from new starts. The argument is a seed.

use gradflow::Result;
use gradflow::datasets::RandomState;
use gradflow::nn::{blend_weights, copy_weights};
use gradflow::prelude::*;
use gradflow_examples::seed;

const LONGEST_EPISODE: usize = 500;
const MOST_STEPS: usize = 400_000;
const REMEMBERED: usize = 50_000;
const BATCH: usize = 64;

/// The cart's position and speed, and the pole's angle and rate of turn.
type State = [f32; 4];

fn start(random: &mut RandomState) -> State {
    [(); 4].map(|()| 0.1 * random.next_uniform() as f32 - 0.05)
}

/// The state 20 ms after a push to the left (0) or the right (1), for a cart of 1 kg and a pole of 0.1 kg and 1 m.
fn push([position, speed, angle, turn]: State, action: usize) -> State {
    let (sin, cos) = angle.sin_cos();
    let thrust = ([-10.0, 10.0][action] + 0.05 * turn * turn * sin) / 1.1;
    let spin = (9.8 * sin - cos * thrust) / (2.0 / 3.0 - 0.05 * cos * cos / 1.1);
    let acceleration = thrust - 0.05 * spin * cos / 1.1;
    [position + 0.02 * speed, speed + 0.02 * acceleration, angle + 0.02 * turn, turn + 0.02 * spin]
}

fn has_failed([position, _, angle, _]: State) -> bool {
    position.abs() > 2.4 || angle.abs() > 12f32.to_radians()
}

struct Agent {
    session: Session,
    state: Expr,
    best_action: Expr,
}

impl Agent {
    fn act(&mut self, state: State) -> Result<usize> {
        Ok(self.session.eval(self.best_action, [self.state.feed([state])])?.item()?)
    }

    /// How long it lasts on average, when it never explores.
    fn score(&mut self, episodes: usize, random: &mut RandomState) -> Result<usize> {
        let mut steps = 0;
        for _ in 0..episodes {
            let (mut state, limit) = (start(random), steps + LONGEST_EPISODE);
            while steps < limit && !has_failed(state) {
                (state, steps) = (push(state, self.act(state)?), steps + 1);
            }
        }
        Ok(steps / episodes)
    }
}

fn main() -> Result<()> {
    let (graph, mut random) = (Graph::with_seed(seed()?), RandomState::new(seed()?));
    let [state, next] = ["state", "next"].map(|name| graph.placeholder::<f32>(name, shape![_, 4]));
    let action = graph.placeholder::<i64>("action", shape![_]);
    let failed = graph.placeholder::<bool>("failed", shape![_]);

    let [online, target] = ["online", "target"].map(|name| {
        let scaled = Sequential::new().named(name).map(|state| state * [0.5, 1.0, 5.0, 1.0]);
        scaled.then(Dense::new(64)).map(Expr::relu).then(Dense::new(64)).map(Expr::relu).then(Dense::new(2))
    });
    let values = state.apply(&online);
    // Failing costs 1. Double Q-learning: the online network chooses the next action, and the target values it.
    let future = next.apply(&target).pick(next.apply(&online).argmax(1));
    let goal = failed.select(-1.0, 0.99 * future).stop_gradient();
    let learn = Adam::new(0.001).minimize(values.pick(action).huber(goal, 1.0).mean())?;
    let follow = blend_weights(online.variables(), target.variables(), 0.01)?;

    let mut agent = Agent { session: Session::new(&graph), state, best_action: values.argmax(1) };
    agent.session.run(copy_weights(online.variables(), target.variables())?, [])?;

    let mut replay: Vec<(State, usize, State)> = Vec::new();
    let (mut now, mut age) = (start(&mut random), 0);
    for step in 0..MOST_STEPS {
        let explores = random.next_uniform() < (1.0 - step as f64 / 5000.0).max(0.1);
        let chosen = if explores { random.next_below(2)? } else { agent.act(now)? };
        let after = push(now, chosen);
        match replay.get_mut(step % REMEMBERED) {
            Some(oldest) => *oldest = (now, chosen, after),
            None => replay.push((now, chosen, after)),
        }
        let is_over = has_failed(after) || age + 1 == LONGEST_EPISODE;
        (now, age) = if is_over { (start(&mut random), 0) } else { (after, age + 1) };

        let drawn = random.randint(0..replay.len() as i64, BATCH)?;
        let (states, actions, nexts): (Vec<_>, Vec<_>, Vec<_>) =
            drawn.iter().map(|&at| replay[at as usize]).collect();
        let failures: Vec<bool> = nexts.iter().copied().map(has_failed).collect();
        let feeds = [state.feed(states), action.feed(actions), next.feed(nexts), failed.feed(failures)];
        agent.session.run((learn, follow), feeds)?;

        // Q-learning does not improve steadily, so it stops at the first policy that is good.
        if (step + 1) % 2000 == 0 {
            let score = agent.score(30, &mut random)?;
            println!("after {:>6} steps it lasts {score:>3}", step + 1);
            if score == LONGEST_EPISODE {
                break;
            }
        }
    }

    let score = agent.score(100, &mut random)?;
    println!("from 100 new starts it lasts {score} steps on average");
    assert!(score >= 400);
    Ok(())
}
