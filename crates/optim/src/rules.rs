//! The built-in update rules.

use gradflow_graph::Expr;

use crate::{Hyper, Update, UpdateRule};

/// Declares a rule's struct, with a learning rate and a setter for each other hyperparameter.
macro_rules! settings {
    ($(#[$doc:meta])* $rule:ident { $($(#[$field_doc:meta])* $field:ident = $default:literal,)* }
     $(option { $(#[$option_doc:meta])* $option:ident })?) => {
        $(#[$doc])*
        #[derive(Debug, Clone)]
        pub struct $rule {
            rate: Hyper,
            $($field: Hyper,)*
            $($option: bool,)?
        }

        impl $rule {
            /// The rule at this learning rate.
            pub fn new(rate: impl Into<Hyper>) -> Self {
                Self { rate: rate.into(), $($field: Hyper::Number($default),)* $($option: false,)? }
            }

            $($(#[$field_doc])*
            #[doc = concat!("By default ", stringify!($default), ".")]
            pub fn $field(self, $field: impl Into<Hyper>) -> Self {
                Self { $field: $field.into(), ..self }
            })*

            $($(#[$option_doc])*
            pub fn $option(self) -> Self {
                Self { $option: true, ..self }
            })?
        }
    };
}

settings! {
    /// Steps against the gradient.
    ///
    /// ```
    /// # use gradflow_optim::{GradientDescent, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = GradientDescent::new(0.1).minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    GradientDescent {}
}

impl UpdateRule for GradientDescent {
    fn name(&self) -> &'static str {
        "gradient_descent"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        u.gradient * u.narrow(u.size("the rate", &self.rate))
    }

    fn skips_zero_gradients(&self) -> bool {
        true
    }
}

settings! {
    /// Gradient descent that keeps some of its velocity.
    ///
    /// ```
    /// # use gradflow_optim::{Momentum, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = Momentum::new(0.01).momentum(0.95).nesterov().minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    Momentum {
        /// The share of the velocity that each step keeps.
        momentum = 0.9,
    }
    option {
        /// Looks one step ahead, as Nesterov proposed.
        nesterov
    }
}

impl UpdateRule for Momentum {
    fn name(&self) -> &'static str {
        "momentum"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let momentum = u.narrow(u.fraction("momentum", &self.momentum));
        let velocity = u.slot("velocity", 0.0);
        let velocity = u.set(velocity, *velocity * momentum + u.gradient);
        let direction = if self.nesterov { velocity * momentum + u.gradient } else { velocity };
        direction * u.narrow(u.size("the rate", &self.rate))
    }
}

settings! {
    /// Scales each element's step by running means of its gradient and of that squared.
    ///
    /// ```
    /// # use gradflow_optim::{Adam, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = Adam::new(1e-3).beta2(0.99).minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    Adam {
        /// The decay of the mean gradient.
        beta1 = 0.9,
        /// The decay of the mean square.
        beta2 = 0.999,
        /// Added to the root of the uncorrected mean square.
        epsilon = 1e-8,
    }
    option {
        /// Updates only the rows of an embedding that a batch uses, so that a step costs the same at any table
        /// size. The other rows and their running means stand still, where they would otherwise coast.
        lazy
    }
}

impl UpdateRule for Adam {
    fn name(&self) -> &'static str {
        "adam"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let (beta1, beta2) = (u.fraction("beta1", &self.beta1), u.fraction("beta2", &self.beta2));
        let mean = u.average("mean", 0.0, u.gradient, beta1);
        let square = u.average("square", 0.0, u.gradient.square(), beta2);
        let rate = u.size("the rate", &self.rate) * (1.0 - u.power("beta2", beta2)).sqrt()
            / (1.0 - u.power("beta1", beta1));
        mean * u.narrow(rate) / (square.sqrt() + u.narrow(u.size("epsilon", &self.epsilon)))
    }

    fn skips_zero_gradients(&self) -> bool {
        self.lazy
    }
}

settings! {
    /// [`Adam`] that also shrinks each weight directly, where an L2 penalty would be rescaled with
    /// the gradient.
    ///
    /// ```
    /// # use gradflow_optim::{AdamW, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = AdamW::new(1e-3).weight_decay(0.1).minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    AdamW {
        /// Each step takes the share `rate * weight_decay` from every weight.
        weight_decay = 0.01,
        /// The decay of the mean gradient.
        beta1 = 0.9,
        /// The decay of the mean square.
        beta2 = 0.999,
        /// Added to the root of the uncorrected mean square.
        epsilon = 1e-8,
    }
    option {
        /// Updates only the rows of an embedding that a batch uses, so that a step costs the same at any table
        /// size. The other rows and their running means stand still, where they would otherwise coast.
        lazy
    }
}

impl UpdateRule for AdamW {
    fn name(&self) -> &'static str {
        "adamw"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let Self { rate, weight_decay, beta1, beta2, epsilon, lazy } = self.clone();
        let shrink = u.size("the rate", &rate) * u.size("weight_decay", &weight_decay);
        Adam { rate, beta1, beta2, epsilon, lazy }.decrement(u) + u.value * u.narrow(shrink)
    }

    fn skips_zero_gradients(&self) -> bool {
        self.lazy
    }
}

settings! {
    /// Scales each element's step by the ratio of its recent steps to its recent gradients.
    ///
    /// ```
    /// # use gradflow_optim::{Adadelta, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = Adadelta::new(1.0).rho(0.9).minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    Adadelta {
        /// The decay of both mean squares.
        rho = 0.95,
        /// Added inside both roots.
        epsilon = 1e-8,
    }
}

impl UpdateRule for Adadelta {
    fn name(&self) -> &'static str {
        "adadelta"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let (rho, epsilon) = (u.fraction("rho", &self.rho), u.narrow(u.size("epsilon", &self.epsilon)));
        let square = u.average("square", 0.0, u.gradient.square(), rho);
        let steps = u.slot("steps", 0.0);
        let step = ((*steps + epsilon) / (square + epsilon)).sqrt() * u.gradient;
        u.blend(steps, step.square(), rho);
        step * u.narrow(u.size("the rate", &self.rate))
    }
}

settings! {
    /// Divides each element's step by the root of its mean squared gradient, which starts at 1.
    ///
    /// ```
    /// # use gradflow_optim::{RmsProp, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = RmsProp::new(1e-3).momentum(0.5).centered().minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    RmsProp {
        /// The decay of the mean square.
        decay = 0.9,
        /// The share of the last step that each step keeps.
        momentum = 0.0,
        /// Added inside the root.
        epsilon = 1e-10,
    }
    option {
        /// Divides by the gradient's standard deviation instead.
        centered
    }
}

impl UpdateRule for RmsProp {
    fn name(&self) -> &'static str {
        "rmsprop"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let decay = u.fraction("decay", &self.decay);
        let mut spread = u.average("square", 1.0, u.gradient.square(), decay);
        if self.centered {
            // Rounding can take the difference below zero.
            spread = (spread - u.average("mean", 0.0, u.gradient, decay).square()).relu();
        }
        let (rate, epsilon) = (u.size("the rate", &self.rate), u.size("epsilon", &self.epsilon));
        let step = u.gradient * u.narrow(rate) / (spread + u.narrow(epsilon)).sqrt();
        if matches!(self.momentum, Hyper::Number(0.0)) {
            return step;
        }
        let velocity = u.slot("velocity", 0.0);
        u.set(velocity, *velocity * u.narrow(u.fraction("momentum", &self.momentum)) + step)
    }
}

settings! {
    /// Divides each element's step by the root of the sum of all its squared gradients.
    ///
    /// ```
    /// # use gradflow_optim::{Adagrad, Optimizer};
    /// # let graph = gradflow_graph::Graph::new();
    /// # let loss = graph.variable::<f32>("w", 1).square();
    /// let step = Adagrad::new(0.1).initial_sum(0.0).minimize(loss)?;
    /// # Ok::<(), gradflow_optim::OptimError>(())
    /// ```
    Adagrad {
        /// Where that sum starts.
        initial_sum = 0.1,
    }
}

impl UpdateRule for Adagrad {
    fn name(&self) -> &'static str {
        "adagrad"
    }

    fn decrement(&self, u: &mut Update) -> Expr {
        let squares = u.slot("squares", 0.0);
        let sum = u.set(squares, u.gradient.square() + *squares)
            + u.narrow(u.size("initial_sum", &self.initial_sum));
        // With no initial sum, an element that has had no gradient yet would get 0 / 0.
        u.gradient * u.narrow(u.size("the rate", &self.rate)) / sum.maximum(f32::MIN_POSITIVE).sqrt()
    }

    fn skips_zero_gradients(&self) -> bool {
        true
    }
}
