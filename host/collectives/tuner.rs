//! What a tuner needs to know of the collectives.

use symlane_device_api::collectives::{Collective, Form};

use super::Collectives;
pub use super::forms::{COLLECTIVE_NAMES, collective_named, form_name};
pub use super::table::{FormChoice, Row, Rule, Table, counted};
use crate::base::error::Result;

impl Collectives {
    /// The form that a call takes, and its blocks if nothing limits them.
    pub(crate) fn plan(&self, kind: Collective, bytes: u64, asked: Option<Form>) -> Result<(Form, u32)> {
        let (form, handle) = (self.forms.choose(kind, bytes, asked), self.resources_for(0, false)?.handle);
        let plan = self.room.divide(&handle, handle.n_channels, kind, form, bytes);
        Ok((plan.form, plan.grid.blocks))
    }
}
