//! From an [`Apdu`] to bytes.

use super::{Apdu, Payload, tag};
use crate::ber::{self, Writer};
use crate::integer::Integer;

impl Apdu<'_> {
    pub(super) fn write(&self, out: &mut Writer<'_>) {
        out.nested(tag::APDU, |out| {
            self.write_addressing(out);
            if !self.is_segment() {
                self.write_security(out);
            }
            out.nested(tag::USER_INFORMATION, |out| {
                out.nested(ber::EXTERNAL, |out| self.payload.write(out));
            });
        });
    }

    fn write_addressing(&self, out: &mut Writer<'_>) {
        if let Some(context) = self.context {
            out.nested(tag::CONTEXT, |out| {
                out.primitive(ber::OID, context.as_bytes())
            });
        }
        if let Some(title) = self.called_ap_title {
            out.nested(tag::CALLED_TITLE, |out| title.write(out));
        }
        if let Payload::Segment(segment) = self.payload {
            let total = Integer::shortest(segment.total);
            out.nested(tag::CALLED_QUALIFIER, |out| total.write(out));
        } else if let Some(id) = self.called_invocation_id {
            out.nested(tag::CALLED_ID, |out| id.0.write(out));
        }
        if let Some(title) = self.calling_ap_title {
            out.nested(tag::CALLING_TITLE, |out| title.write(out));
        }
        if let Some(qualifier) = self.calling_ae_qualifier {
            out.nested(tag::CALLING_QUALIFIER, |out| qualifier.0.write(out));
        }
        out.nested(tag::CALLING_ID, |out| {
            self.calling_invocation_id.0.write(out)
        });
    }

    fn write_security(&self, out: &mut Writer<'_>) {
        if let Some(mechanism) = self.mechanism {
            out.primitive(tag::MECHANISM, mechanism.as_bytes());
        }
        if let Some(authentication) = self.authentication {
            out.nested(tag::AUTHENTICATION, |out| authentication.write(out));
        }
    }
}

impl Payload<'_> {
    fn write(&self, out: &mut Writer<'_>) {
        match self {
            Self::Epsem(epsem) => out.nested(ber::OCTET_ALIGNED, |out| {
                out.bytes(&[epsem.control().bits()]);
                out.bytes(epsem.body());
            }),
            Self::Segment(segment) => {
                Integer::shortest(segment.offset).write(out);
                out.primitive(ber::OCTET_ALIGNED, segment.bytes);
            }
        }
    }
}
