//! Reading `.npz` files, and saving sets as them.

mod common;

use std::fs;

use common::{WEB_PAGE, assert_fails, assert_survives_damage, fixture, with_file};
use gradflow_datasets::ndarray::{Array3, Ix0, Ix2, IxDyn, ShapeBuilder, array};
use gradflow_datasets::{Npz, Points, Samples, ToySet, xor};

fn xor_file() -> Vec<u8> {
    with_file("xor.npz", b"", |path| xor().save(path).map(|()| fs::read(path).unwrap())).unwrap()
}

#[test]
fn numpys_dtypes_are_read_or_refused_by_name() {
    let mut file = Npz::open(fixture("dtypes.npz")).unwrap();
    let tables: Vec<_> = file.names().into_iter().filter(|name| name.starts_with("table")).collect();
    assert_eq!(tables.len(), 11);
    for name in tables {
        assert_eq!(file.read::<i32, Ix2>(&name).unwrap(), array![[0, 1, 2], [3, 4, 5]], "{name}");
    }
    assert_eq!(file.read::<bool, Ix2>("flags").unwrap(), array![[false, false, false], [true, true, true]]);
    assert_eq!(file.read::<f64, Ix0>("scalar").unwrap().into_scalar(), 2.5);
    assert_eq!(file.read::<f64, Ix2>("empty").unwrap().dim(), (0, 3));
    for (name, cause) in
        [("half", "<f2"), ("objects", "|O"), ("records", "no plain array"), ("z", "\"flags\"")]
    {
        assert_fails(file.read::<f64, IxDyn>(name), &["dtypes.npz", &format!("{name:?}"), cause]);
    }
}

#[test]
fn saved_sets_come_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("set.npz");
    for set in ToySet::ALL {
        set.generate().save(&path).unwrap();
        assert_eq!(Points::load(&path).unwrap(), set.generate());
    }
    let features = Array3::from_shape_fn((2, 300, 100).f(), |(a, b, c)| (a * 30_000 + b * 100 + c) as u16);
    let images = Samples { features, targets: array![[true], [false]] };
    images.save(&path).unwrap();
    assert_eq!(Samples::load(&path).ok(), Some(images));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_failed_save_keeps_what_was_there_and_leaves_nothing() {
    with_file("set.npz", b"precious", |path| {
        assert_fails(Points { targets: array![1], ..xor() }.save(path), &["4 rows"]);
        let unwritable = Samples {
            features: array![1u8].into_shape_with_order(vec![1; 6000]).unwrap(),
            targets: array![1],
        };
        assert_fails(unwritable.save(path), &["set.npz", "6000 axes"]);
        assert_fails(xor().save(path.join("inside.npz")), &["inside.npz"]);
        assert_eq!(fs::read(path).unwrap(), b"precious");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    });
}

#[test]
fn damage_is_named_and_never_read_as_data() {
    let sound = xor_file();
    assert_fails(with_file("page.npz", WEB_PAGE, |path| Points::load(path)), &["page.npz", "HTML"]);
    assert_fails(with_file("cut.npz", &sound[..200], |path| Points::load(path)), &["cut.npz", "truncated"]);
    assert_survives_damage(&sound, |path| Points::load(path).inspect(|points| assert_eq!(*points, xor())));
}

#[cfg(unix)]
#[test]
fn saving_over_a_private_file_keeps_it_private() {
    use std::os::unix::fs::PermissionsExt;
    let mode = with_file("private.npz", b"", |path| {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();
        xor().save(path).map(|()| fs::metadata(path).unwrap().permissions().mode() & 0o777)
    });
    assert_eq!(mode.unwrap(), 0o600);
}
