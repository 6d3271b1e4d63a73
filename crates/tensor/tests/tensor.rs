//! Shapes, conversions and printing, through the public API.

use gradflow_tensor::ndarray::{Array2, Array3, array, s};
use gradflow_tensor::{DType, Tensor, TensorError, Values, shape, tensor};

#[test]
fn broadcasting_follows_numpy_and_keeps_what_is_known() {
    for (left, right, expected) in [
        (shape![3, 1], shape![4], shape![3, 4]),
        (shape![_, 1], shape![_], shape![_, _]),
        (shape![_, 5], shape![7, 1], shape![7, 5]),
        (shape![0, 1], shape![1, 2], shape![0, 2]),
        (shape![], shape![2], shape![2]),
        (shape![..], shape![2], shape![..]),
    ] {
        assert_eq!(left.broadcast(&right), Ok(expected.clone()));
        assert_eq!(right.broadcast(&left), Ok(expected));
    }
    let error = shape![2, 3].broadcast(&shape![2]).unwrap_err().to_string();
    assert!(error.contains("[2, 3] and [2]"), "{error}");
}

#[test]
fn merging_needs_equal_ranks_and_sizes() {
    assert_eq!(shape![_, 2].merge(&shape![3, _]), Ok(shape![3, 2]));
    assert_eq!(shape![..].merge(&shape![3]), Ok(shape![3]));
    assert!(shape![_, 1].merge(&shape![_]).is_err());
    assert!(shape![_, 2].admits(&[0, 2]) && !shape![_, 2].admits(&[2]));
}

#[test]
fn only_inexact_integers_fail_to_convert() {
    let convert = |values: Values<'_>, dtype| values.to_tensor(dtype);
    assert_eq!(convert([0.1f64].into(), DType::F32), Ok(tensor![0.1f32]));
    assert_eq!(convert([-3.0, 4.0].into(), DType::I32), Ok(tensor![-3, 4]));
    assert_eq!(convert([0u8, 1].into(), DType::Bool), Ok(tensor![false, true]));
    for bad in [2.5, f64::NAN, f64::INFINITY, 2f64.powi(63)] {
        assert!(matches!(convert([1.0, bad].into(), DType::I64), Err(TensorError::Inexact { index: 1, .. })));
    }
    assert!(convert(u64::MAX.into(), DType::I64).is_err());
    assert!(convert((1i64 << 31).into(), DType::I32).is_err());
    assert!(convert(2.into(), DType::Bool).is_err());
}

#[test]
fn arrays_of_any_layout_keep_their_logical_order() {
    let array = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(Tensor::from(array.t()), tensor![[1, 4], [2, 5], [3, 6]]);
    assert_eq!(Tensor::from(array.slice(s![..;-1, ..;2])), tensor![[4, 6], [1, 3]]);
    assert_eq!(Tensor::from(array.clone().slice_move(s![1.., ..])), tensor![[4, 5, 6]]);
    assert_eq!(Array2::<i32>::try_from(Tensor::from(&array)), Ok(array.clone()));
    assert!(Array3::<i32>::try_from(Tensor::from(&array)).is_err());
    assert!(Array2::<f32>::try_from(Tensor::from(&array)).is_err());
}

#[test]
fn contiguous_values_are_borrowed() {
    let array = Array2::<f32>::zeros((4, 8));
    let values = Values::from(&array);
    assert_eq!(values.as_slice::<f32>().unwrap().as_ptr(), array.as_ptr());
    assert_eq!(values.rows(1..3).unwrap().as_slice::<f32>().unwrap().as_ptr(), array.row(1).as_ptr());
    assert!(values.rows(3..5).is_none());
}

#[test]
fn lengths_are_checked() {
    assert!(Tensor::new(&[2, 2], vec![1.0; 3]).is_err());
    assert!(Tensor::new(&[usize::MAX, 2], vec![1.0; 3]).is_err());
    assert!(tensor![1, 2].item::<i32>().is_err());
    assert_eq!(tensor![[7]].item::<f64>(), Ok(7.0));
}

#[test]
fn printing_aligns_and_elides() {
    assert_eq!(format!("{:.2}", tensor![1.0, 22.126]), "[1.00, 22.13]");
    assert_eq!(Tensor::scalar(1e-9f32).to_string(), "1e-9");
    assert_eq!(tensor![[[1], [20]], [[3], [4]]].to_string(), "[[[ 1],\n  [20]],\n\n [[ 3],\n  [ 4]]]");
    assert_eq!(Tensor::from((0..2000).collect::<Vec<i32>>()).to_string(), "[0, 1, 2, ..., 1997, 1998, 1999]");
    assert_eq!(format!("{:?}", tensor![true]), "bool [1] [true]");
}

#[test]
fn only_a_tensor_to_overwrite_reuses_dropped_memory() {
    drop(Tensor::full(&[5000], 7i32));
    assert_eq!(Tensor::zeros(DType::I32, &[5000]), Tensor::full(&[5000], 0i32));
    drop(Tensor::full(&[5000], 7i32));
    assert_eq!(Tensor::to_overwrite(DType::I32, &[50, 100]).unwrap(), Tensor::full(&[50, 100], 7i32));
    assert_eq!(Tensor::to_overwrite(DType::F32, &[5000]).unwrap(), Tensor::full(&[5000], 0f32));
    assert_eq!(Tensor::to_overwrite(DType::I32, &[5001]).unwrap(), Tensor::full(&[5001], 0i32));
}

#[test]
fn a_tensor_to_overwrite_that_no_memory_holds_is_an_error() {
    assert_eq!(Tensor::to_overwrite(DType::F32, &[1 << 30, 1 << 30]).err(), Some(1 << 62));
}

#[test]
fn a_tensor_given_by_value_is_not_copied() {
    let tensor = Tensor::full(&[100], 1f32);
    let start = tensor.as_slice::<f32>().unwrap().as_ptr();
    assert_eq!(Values::from(tensor).as_slice::<f32>().unwrap().as_ptr(), start);
}
