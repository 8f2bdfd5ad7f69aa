//! The calls that upgrade a gateway, and ask after a trial.

use amphikey_model::management::package::{InstallPackage, OfferPackage, PackagePiece};
use amphikey_model::management::trial::AskTrial;
use amphikey_service::upgrade::{self, download};

use crate::handle::Handle;
use crate::streams::IncomingCall;

pub fn offer(handle: &Handle, call: IncomingCall) {
    call.answer(|offer: OfferPackage, _| download::offer(handle.folder(), &offer));
}

pub fn take_piece(handle: &Handle, call: IncomingCall) {
    call.answer(|piece: PackagePiece, bytes| download::take_piece(handle.folder(), &piece, bytes));
}

pub fn install(handle: &Handle, call: IncomingCall) {
    call.answer(|order: InstallPackage, _| download::install(&mut handle.cx.node(), &order));
}

pub fn tell_trial(handle: &Handle, call: IncomingCall) {
    call.answer(|AskTrial { id }, _| upgrade::tell_trial(handle.folder(), id));
}
