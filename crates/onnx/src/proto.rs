//! The messages and fields of `onnx.proto` that an export uses.
//!
//! That file is in proto2, where a zero differs from an absent field: hence `required` and `optional`.

use gradflow_graph::DType;
use prost::{Enumeration, Message};

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, required, tag = "7")]
    pub graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, required, tag = "1")]
    pub key: String,
    #[prost(string, required, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, tag = "2")]
    pub output: String,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(string, optional, tag = "4")]
    text: Option<String>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    texts: Vec<String>,
    #[prost(enumeration = "AttributeType", tag = "20")]
    kind: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Enumeration)]
enum AttributeType {
    Undefined = 0,
    Int = 2,
    Text = 3,
    Ints = 7,
    Texts = 8,
}

impl Attribute {
    fn empty(name: &str, kind: AttributeType) -> Self {
        Self { name: name.into(), kind: kind.into(), ..Self::default() }
    }

    pub fn of_int(name: &str, int: i64) -> Self {
        Self { int: Some(int), ..Self::empty(name, AttributeType::Int) }
    }

    pub fn of_text(name: &str, text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::empty(name, AttributeType::Text) }
    }

    pub fn of_ints(name: &str, ints: impl IntoIterator<Item = i64>) -> Self {
        Self { ints: ints.into_iter().collect(), ..Self::empty(name, AttributeType::Ints) }
    }

    pub fn of_sizes(name: &str, sizes: impl IntoIterator<Item = usize>) -> Self {
        Self::of_ints(name, sizes.into_iter().map(|size| size as i64))
    }

    pub fn of_texts(name: &str, texts: impl IntoIterator<Item = String>) -> Self {
        Self { texts: texts.into_iter().collect(), ..Self::empty(name, AttributeType::Texts) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Enumeration)]
pub enum DataType {
    Undefined = 0,
    Float = 1,
    Int32 = 6,
    Int64 = 7,
    Text = 8,
    Bool = 9,
    Double = 11,
}

impl From<DType> for DataType {
    fn from(dtype: DType) -> Self {
        match dtype {
            DType::F32 => Self::Float,
            DType::F64 => Self::Double,
            DType::I32 => Self::Int32,
            DType::I64 => Self::Int64,
            DType::Bool => Self::Bool,
        }
    }
}

#[derive(PartialEq, Eq, Hash, Message)]
pub struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(enumeration = "DataType", tag = "2")]
    pub data_type: i32,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", required, tag = "9")]
    pub raw_data: Vec<u8>,
}

impl From<&gradflow_graph::Tensor> for Tensor {
    fn from(tensor: &gradflow_graph::Tensor) -> Self {
        fn bytes<T: gradflow_graph::Element, const SIZE: usize>(
            tensor: &gradflow_graph::Tensor,
            encode: impl Fn(T) -> [u8; SIZE],
        ) -> Vec<u8> {
            tensor.as_slice().unwrap_or_default().iter().flat_map(|&element| encode(element)).collect()
        }
        Self {
            dims: tensor.dims().iter().map(|&size| size as i64).collect(),
            data_type: DataType::from(tensor.dtype()).into(),
            name: String::new(),
            raw_data: match tensor.dtype() {
                DType::F32 => bytes(tensor, f32::to_le_bytes),
                DType::F64 => bytes(tensor, f64::to_le_bytes),
                DType::I32 => bytes(tensor, i32::to_le_bytes),
                DType::I64 => bytes(tensor, i64::to_le_bytes),
                DType::Bool => bytes(tensor, |bit: bool| [bit.into()]),
            },
        }
    }
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    of_type: Type,
}

impl ValueInfo {
    pub fn new(name: &str, data_type: DataType, dim: Vec<Dimension>) -> Self {
        let tensor_type = TensorType { elem_type: data_type.into(), shape: Shape { dim } };
        Self { name: name.into(), of_type: Type { tensor_type } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(enumeration = "DataType", tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

/// A size, a name for one, or neither.
#[derive(Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub symbol: Option<String>,
}
