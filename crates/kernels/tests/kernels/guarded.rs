//! Memory between pages that fault, so that touching one element too many ends the test.

#![allow(unsafe_code, reason = "pages are mapped through libc")]

use std::cell::RefCell;

use gradflow_kernels::Number;

/// A multiple of every system's page size.
const PAGE: usize = 64 * 1024;
const ROOM: usize = 256 * PAGE;

/// Which end of the elements touches a guard.
#[derive(Clone, Copy)]
pub enum Side {
    Start,
    End,
}

pub struct Guarded<T> {
    room: *mut u8,
    elements: *mut [T],
}

thread_local! {
    // Mapping afresh for each of thousands of cases would take most of the time.
    static FREE_ROOMS: RefCell<Vec<*mut u8>> = const { RefCell::new(Vec::new()) };
}

fn new_room() -> *mut u8 {
    // SAFETY: a new private mapping, of which all but the first and last pages become usable.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let start = libc::mmap(std::ptr::null_mut(), ROOM + 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        assert_eq!(libc::mprotect(start.byte_add(PAGE), ROOM, libc::PROT_READ | libc::PROT_WRITE), 0);
        start.byte_add(PAGE).cast()
    }
}

impl<T: Number> Guarded<T> {
    pub fn new(values: &[f64], side: Side) -> Self {
        let mut guarded = Self::with_room(values.len(), side);
        guarded.elements().iter_mut().zip(values).for_each(|(element, value)| *element = value.cast());
        guarded
    }
}

impl<T> Guarded<T> {
    fn with_room(len: usize, side: Side) -> Self {
        let spare = ROOM.checked_sub(len * size_of::<T>()).expect("the values fit a room");
        let room = FREE_ROOMS.with_borrow_mut(Vec::pop).unwrap_or_else(new_room);
        let start = room.wrapping_add(if matches!(side, Side::End) { spare } else { 0 });
        Self { room, elements: std::ptr::slice_from_raw_parts_mut(start.cast(), len) }
    }

    pub fn elements(&mut self) -> &mut [T] {
        // SAFETY: they lie, aligned, in a room that only this value uses, and are numbers or initialized bools.
        unsafe { &mut *self.elements }
    }
}

impl Guarded<bool> {
    pub fn flags(len: usize, side: Side) -> Self {
        let guarded = Self::with_room(len, side);
        // SAFETY: they lie in a room that only this value uses, and 1 is `true`.
        unsafe { guarded.elements.cast::<u8>().write_bytes(1, len) };
        guarded
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        FREE_ROOMS.with_borrow_mut(|rooms| rooms.push(self.room));
    }
}
