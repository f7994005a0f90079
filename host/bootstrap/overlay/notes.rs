//! Small messages outside the rounds: notes to one rank, and an inquiry of all ranks with their answers. Any of them
//! may be lost.
//!
//! Answers go back the way that the question came, so they avoid the relays that were stopped by then.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::message::{Inquiry, Message, Note};
use super::{LinkId, Node, Output};
use crate::bootstrap::wire::Bytes;

/// What has come for this rank.
pub(crate) enum Notice {
    Note {
        from: usize,
        text: Vec<u8>,
    },
    /// Another rank's, which has taken the place of any earlier one.
    Inquiry(Inquiry),
    Answer {
        to: Inquiry,
        from: usize,
        text: Vec<u8>,
    },
}

#[derive(Default)]
pub(super) struct Notes {
    notes: Vec<Note>,
    answers: Vec<(usize, Bytes)>,
    /// Where and when the open inquiry came in, unless it is this rank's own.
    heard: Option<(LinkId, Instant)>,
}

impl Node {
    pub(in crate::bootstrap) fn send_note(&mut self, to: usize, text: Vec<u8>) {
        self.pass_note(Note { from: self.shape.rank, to, text: Bytes(text) });
    }

    pub(super) fn pass_note(&mut self, note: Note) {
        if note.to == self.shape.rank {
            self.outputs.push(Output::Notice(Notice::Note { from: note.from, text: note.text.0 }));
        } else if note.to < self.shape.size {
            self.notes.notes.push(note);
            self.has_batch = true;
        }
    }

    /// Opens an inquiry, unless another rank's is as urgent and within its term. Returns the one that is then open.
    pub(in crate::bootstrap) fn inquire(&mut self, urgency: u8, term: Duration, now: Instant) -> Inquiry {
        match self.news.inquiry.zip(self.notes.heard) {
            Some((open, (_, since))) if open.urgency >= urgency && now < since + open.term => open,
            _ => {
                let number = self.news.inquiry.map_or(0, |open| open.number + 1);
                let inquiry = Inquiry { number, asker: self.shape.rank, urgency, term };
                (self.news.inquiry, self.notes.heard, self.notes.answers) = (Some(inquiry), None, Vec::new());
                self.announce(now, |_| true);
                inquiry
            }
        }
    }

    pub(super) fn hear_inquiry(&mut self, link: LinkId, now: Instant) {
        (self.notes.heard, self.notes.answers) = (Some((link, now)), Vec::new());
        self.outputs.extend(self.news.inquiry.map(Notice::Inquiry).map(Output::Notice));
    }

    pub(in crate::bootstrap) fn answer(&mut self, inquiry: Inquiry, text: Vec<u8>) {
        self.pass_answers(inquiry, vec![(self.shape.rank, Bytes(text))]);
    }

    pub(super) fn pass_answers(&mut self, to: Inquiry, answers: Vec<(usize, Bytes)>) {
        if self.news.inquiry != Some(to) {
            return;
        }
        if to.asker == self.shape.rank {
            let notices = answers.into_iter().map(|(from, text)| Notice::Answer { to, from, text: text.0 });
            self.outputs.extend(notices.map(Output::Notice));
        } else {
            self.notes.answers.extend(answers);
            self.has_batch = true;
        }
    }

    pub(super) fn send_notes(&mut self) {
        let mut batches: BTreeMap<LinkId, Vec<Note>> = BTreeMap::new();
        for note in std::mem::take(&mut self.notes.notes) {
            if let Some(link) = self.link_towards(note.to) {
                batches.entry(link).or_default().push(note);
            }
        }
        self.outputs.extend(batches.into_iter().map(|(link, notes)| Output::Send(vec![link], Message::Notes(notes))));

        let answers = std::mem::take(&mut self.notes.answers);
        if let Some((inquiry, (link, _))) = self.news.inquiry.zip(self.notes.heard).filter(|_| !answers.is_empty()) {
            let back = self.link_to(inquiry.asker).or(self.links.contains_key(&link).then_some(link));
            let links = Vec::from_iter(back.or_else(|| self.link_towards(inquiry.asker)));
            self.outputs.push(Output::Send(links, Message::Answers(inquiry, answers)));
        }
    }

    /// The link that leads nearest to `rank`. Each hop must come nearer, so nothing goes round in circles.
    fn link_towards(&self, rank: usize) -> Option<LinkId> {
        let staying = self.links.iter().filter(|(_, state)| !self.gone.contains(state.peer));
        let (distance, link) = staying.map(|(link, state)| (self.shape.distance(state.peer, rank), *link)).min()?;
        (distance < self.shape.distance(self.shape.rank, rank)).then_some(link)
    }
}
