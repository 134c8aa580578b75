//! Reads an endpoint's HTTP/1.1 answer from bytes as they come. httparse parses; this finds where the answer ends.

use httparse::{EMPTY_HEADER, ParserConfig, Status};

use crate::model::attempt::KEPT_RESPONSE_BYTES;

/// No more of an answer is read than this, so its headers must end by then.
const MAX_BYTES: usize = 64 * 1024;
const MAX_HEADERS: usize = 200;

/// A longer line is not waited for, since it would be parsed again at each read.
const MAX_CHUNK_SIZE_LINE: usize = 256;

/// Add bytes to [`received`](Self::received) and call [`advance`](Self::advance), until it gives true or the stream ends.
#[derive(Default)]
pub(super) struct Answer {
    pub received: Vec<u8>,
    pub status: Option<u16>,
    pub retry_after: Option<String>,
    /// Its start.
    pub body: Vec<u8>,
    next: Part,
    /// How much of `received` has been read, and how much of it has been searched for the end of the headers.
    read: usize,
    searched: usize,
    is_kept_alive: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Head,
    /// So many more bytes of the body.
    Bytes(u64),
    UntilClosed,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    LastChunkEnd,
    End,
    /// The rest is of no use, or cannot be told from the next answer.
    Abandoned,
}

impl Answer {
    /// Whether there is no more to wait for. It fails only before there is a status.
    pub fn advance(&mut self) -> Result<bool, String> {
        while let Some((length, next)) = self.read_part()? {
            (self.read, self.next) = (self.read + length, next);
        }
        let is_full = self.received.len() >= MAX_BYTES || self.body.len() == KEPT_RESPONSE_BYTES;
        if is_full && self.status.is_none() {
            return Err("the answer's headers are past 64 KiB.".into());
        }
        Ok(is_full || matches!(self.next, Part::End | Part::Abandoned))
    }

    /// Whether the connection's next byte is sure to belong to another answer.
    pub fn leaves_connection_usable(&self) -> bool {
        self.is_kept_alive && self.next == Part::End && self.read == self.received.len()
    }

    /// Gives how many bytes it took and what follows them, or `None` if it needs more.
    fn read_part(&mut self) -> Result<Option<(usize, Part)>, String> {
        let unread = &self.received[self.read..];
        let mut take = |wanted: u64| {
            let length = wanted.min(unread.len() as u64) as usize;
            self.body.extend(&unread[..length.min(KEPT_RESPONSE_BYTES - self.body.len())]);
            (length, wanted - length as u64)
        };
        Ok(Some(match self.next {
            Part::Bytes(0) => (0, Part::End),
            Part::Chunk(0) => (0, Part::ChunkEnd),
            Part::End | Part::Abandoned => return Ok(None),
            _ if unread.is_empty() => return Ok(None),
            Part::Head if matches!(unread[0], b'\r' | b'\n') => (1, Part::Head),
            Part::Head => return self.read_head(),
            Part::UntilClosed => (take(u64::MAX).0, Part::UntilClosed),
            Part::Bytes(wanted) => {
                let (length, left) = take(wanted);
                (length, Part::Bytes(left))
            }
            Part::Chunk(wanted) => {
                let (length, left) = take(wanted);
                (length, Part::Chunk(left))
            }
            Part::ChunkSize => match httparse::parse_chunk_size(unread) {
                Ok(Status::Complete((length, 0))) => (length, Part::LastChunkEnd),
                Ok(Status::Complete((length, size))) => (length, Part::Chunk(size)),
                Ok(Status::Partial) if unread.len() < MAX_CHUNK_SIZE_LINE => return Ok(None),
                _ => (0, Part::Abandoned),
            },
            Part::ChunkEnd | Part::LastChunkEnd => match unread {
                b"\r" => return Ok(None),
                [b'\r', b'\n', ..] => (2, if self.next == Part::ChunkEnd { Part::ChunkSize } else { Part::End }),
                _ => (0, Part::Abandoned),
            },
        }))
    }

    fn read_head(&mut self) -> Result<Option<(usize, Part)>, String> {
        // Headers that trickle in are parsed again only once they may have ended.
        let new = &self.received[self.searched.saturating_sub(2).max(self.read)..];
        let may_have_ended = |(at, &byte)| byte == b'\n' && matches!(new[at..], [_, b'\n', ..] | [_, b'\r', b'\n', ..]);
        let is_worth_parsing = self.searched <= self.read || new.iter().enumerate().any(may_have_ended);
        self.searched = self.received.len();
        if !is_worth_parsing {
            return Ok(None);
        }

        let mut headers = [EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        // An endpoint that answered 200 has the event, however untidy its headers are.
        let parsed = ParserConfig::default()
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .parse_response(&mut head, &self.received[self.read..])
            .map_err(|error| format!("the answer is not HTTP/1.1: {error}."))?;
        let (Status::Complete(length), Some(status)) = (parsed, head.code) else { return Ok(None) };
        if matches!(status, 100 | 102..200) {
            self.searched = 0;
            return Ok(Some((length, Part::Head)));
        }

        let values = |name: &'static str| {
            let named = head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
            named.map(|header| str::from_utf8(header.value).unwrap_or_default().trim())
        };
        let words = |name| values(name).flat_map(|value| value.split(',')).map(str::trim);
        let (coding, lengths) = (words("transfer-encoding").next_back(), Vec::from_iter(values("content-length")));
        let body = match (status, coding, &lengths[..]) {
            (101, ..) => Part::Abandoned,
            (204 | 304, ..) => Part::End,
            (_, Some(coding), _) if coding.eq_ignore_ascii_case("chunked") => Part::ChunkSize,
            (_, None, [length, ..]) => length.parse().map_or(Part::Abandoned, Part::Bytes),
            _ => Part::UntilClosed,
        };
        let has_one_length = usize::from(coding.is_some()) + lengths.len() <= 1;
        let is_closing = head.version != Some(1) || words("connection").any(|word| word.eq_ignore_ascii_case("close"));
        (self.status, self.is_kept_alive) = (Some(status), has_one_length && !is_closing);
        self.retry_after = values("retry-after").next().map(str::to_owned);
        Ok(Some((length, body)))
    }
}

#[cfg(test)]
mod tests;
