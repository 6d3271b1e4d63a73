use crate::{Graph, Op, Role};

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Graph {
    /// The graph in Graphviz's DOT language. An edge that carries only a shape or a starting value is dashed.
    ///
    /// ```
    /// let graph = gradflow_graph::Graph::new();
    /// graph.placeholder::<f32>("x", [3]).exp();
    /// assert!(graph.to_dot().contains("n0 -> n1"));
    /// ```
    pub fn to_dot(&self) -> String {
        let mut dot =
            String::from("digraph {\n  node [shape=box, style=\"rounded,filled\", fontname=sans];\n");
        for node in self.nodes() {
            let (colour, detail) = match &node.op {
                Op::Placeholder => ("lightblue", node.output.to_string()),
                Op::Variable { .. } => ("gold", node.output.to_string()),
                Op::Constant(value) if value.len() == 1 => ("gray90", format!("{} {value}", value.dtype())),
                Op::Invalid(error) => ("salmon", error.to_string()),
                _ => ("white", node.output.to_string()),
            };
            let (id, label) = (node.id.index(), quoted(&format!("{}\n{detail}", node.name())));
            dot += &format!("  n{id} [label={label}, fillcolor={colour}];\n");
            for (position, input) in node.inputs.iter().enumerate() {
                let style = if node.op.role(position) == Role::Value { "" } else { " [style=dashed]" };
                dot += &format!("  n{} -> n{id}{style};\n", input.index());
            }
        }
        dot + "}\n"
    }
}
