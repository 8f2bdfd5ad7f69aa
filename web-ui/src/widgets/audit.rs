//! Entries of the audit log, in words.

use amphikey_service::audit::AuditEntry;

/// Drops the prefix `user:`, unless the rest could be taken for another kind of actor.
pub fn actor_name(actor: &str) -> &str {
    let name = actor.strip_prefix("user:");
    name.filter(|name| !name.contains(':') && !["node", "stranger"].contains(name))
        .unwrap_or(actor)
}

pub trait DescribeEntry {
    /// Words that the subject can follow. An unknown action is shown as it is stored.
    fn action_in_words(&self) -> &str;
    /// Empty if the subject would only repeat the action or the actor.
    fn shown_subject(&self) -> &str;
}

impl DescribeEntry for AuditEntry {
    fn action_in_words(&self) -> &str {
        match self.action.as_str() {
            "account.password" => "Password change",
            "account.totp-off" => "Authenticator app turned off",
            "account.totp-on" => "Authenticator app turned on",
            "api-token.create" => "New API token",
            "api-token.revoke" => "Revocation of the API token",
            "backup.create" => "Backup",
            "backup.restore" => "Restore",
            "backup.set-key" => "New recovery key",
            "brake.approve" => "Approval to lift the brake",
            "brake.end-job" => "End of the job through the brake",
            "brake.lift" => "Lifting of the brake",
            "brake.observe" => "Excess over the observed brake",
            "brake.trip" => "Commands stopped by the brake",
            "device.add" => "New key for",
            "device.announce" => "Next key of",
            "device.budget" => "Data budget of",
            "device.connect" => "Connection as",
            "device.doctor" => "Diagnosis of",
            "device.enrol" => "Enrolment of",
            "device.import" => "Import of keys",
            "device.log" => "Reading of the log of",
            "device.reject" => "Rejection of a key for",
            "device.remove" | "meter.remove" | "user.remove" => "Removal of",
            "device.replace" => "Replacement of",
            "device.restart" => "Restart of",
            "device.revoke" => "Revocation of",
            "device.rotate" => "Order to rotate",
            "device.rotate-all" => "Order to rotate every device",
            "device.rotated" => "Completed rotation of",
            "device.take-over" => "Take-over by",
            "device.trust" => "Confirmation of",
            "evidence.archive" => "Archiving of evidence of",
            "evidence.delete" => "Deletion of evidence of",
            "evidence.export" => "Download of evidence",
            "key.fetched" => "Key fetched from another hub",
            "key.hub-rotated" => "New key of the hub",
            "key.link-rotated" => "New link key",
            "key.retire" => "Retirement of a hub key",
            "key.rotate" => "New hub key",
            "key.rotated" => "New key",
            "login" => "Login",
            "logout" => "Logout",
            "meter.add" => "New meter",
            "meter.import" => "Import of meters",
            "meter.read" => "Test read of",
            "meter.update" | "user.update" => "Change to",
            "node.init" => "Set-up of this node",
            "page.request" => "Request for",
            "policy.apply" | "policy.group" => "Policy change",
            "policy.rollback" => "Policy rollback",
            "recovery.confirm" => "Confirmation of a recovery",
            "release.add" => "New package",
            "release.remove" => "Removal of the release",
            "rollout.cancel" => "Cancellation of rollout",
            "rollout.finish" => "End of rollout",
            "rollout.pause" => "Pause of rollout",
            "rollout.resume" => "Resumption of rollout",
            "rollout.stage" => "Next stage of rollout",
            "rollout.start" => "Start of rollout",
            "rollout.stop" => "Automatic stop of rollout",
            "token.issue" => "Enrolment token for",
            "token.revoke" => "Cancellation of an enrolment token",
            "tunnel.add" => "New tunnel",
            "tunnel.remove" => "Removal of the tunnel",
            "user.add" => "New user",
            "user.link" => "Login link for",
            other => other,
        }
    }

    fn shown_subject(&self) -> &str {
        let is_own = self.action.starts_with("log") || self.action.starts_with("account.");
        let is_implied = self.action.starts_with("policy.") || self.action == "node.init";
        if is_implied || is_own && self.subject == actor_name(&self.actor) {
            ""
        } else {
            &self.subject
        }
    }
}
