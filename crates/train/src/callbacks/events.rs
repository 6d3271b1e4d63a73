//! TensorBoard's file format: `Event` protocol buffers in TFRecord frames.
//!
//! The field numbers are those of `event.proto`, `summary.proto` and `histogram.proto`.

use std::time::SystemTime;

use crc::{CRC_32_ISCSI, Crc};

const BUCKETS: usize = 30;

/// An encoded protocol buffer.
#[derive(Default)]
pub(super) struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    fn integer(self, field: u64, value: u64) -> Self {
        self.varint(field << 3).varint(value)
    }

    fn double(self, field: u64, value: f64) -> Self {
        self.varint(field << 3 | 1).raw(&value.to_le_bytes())
    }

    fn bytes(self, field: u64, bytes: &[u8]) -> Self {
        self.varint(field << 3 | 2).varint(bytes.len() as u64).raw(bytes)
    }

    fn float(self, field: u64, value: f32) -> Self {
        self.varint(field << 3 | 5).raw(&value.to_le_bytes())
    }

    fn doubles(self, field: u64, values: impl IntoIterator<Item = f64>) -> Self {
        self.bytes(field, &values.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>())
    }
}

/// A `Summary.Value` that holds a number.
pub(super) fn scalar(tag: &str, value: f64) -> Message {
    Message::default().bytes(1, tag.as_bytes()).float(2, value as f32)
}

/// A `Summary.Value` that counts the finite values in buckets of equal width, if there are any.
pub(super) fn histogram(tag: &str, mut values: Vec<f64>) -> Option<Message> {
    values.retain(|value| value.is_finite());
    let (min, max) = (values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?);
    let buckets = if min < max { BUCKETS } else { 1 };
    let (width, mut counts) = ((max - min) / buckets as f64, vec![0.0; buckets]);
    for value in &values {
        counts[(((value - min) / width) as usize).min(buckets - 1)] += 1.0;
    }
    let histogram = Message::default()
        .double(1, min)
        .double(2, max)
        .double(3, values.len() as f64)
        .double(4, values.iter().sum())
        .double(5, values.iter().map(|value| value * value).sum())
        .doubles(6, (1..=buckets).map(|bucket| min + width * bucket as f64))
        .doubles(7, counts);
    Some(Message::default().bytes(1, tag.as_bytes()).bytes(5, &histogram.0))
}

/// The record that begins a file.
pub(super) fn version_record() -> Vec<u8> {
    record(event().bytes(3, b"brain.Event:2"))
}

pub(super) fn summary_record(step: usize, values: Vec<Message>) -> Vec<u8> {
    let summary = values.iter().fold(Message::default(), |summary, value| summary.bytes(1, &value.0));
    record(event().integer(2, step as u64).bytes(5, &summary.0))
}

fn event() -> Message {
    Message::default().double(1, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64())
}

fn record(event: Message) -> Vec<u8> {
    const CRC32C: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
    let masked =
        |bytes: &[u8]| CRC32C.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes();
    let length = (event.0.len() as u64).to_le_bytes();
    [&length[..], &masked(&length), &event.0, &masked(&event.0)].concat()
}
