//! Forms that keep what was typed, and show an error beside its field.

use askama::Template;
use askama::filters::HtmlSafe;

use super::{Icon, Sentence};

/// The values of a page's fields, and their error. It has no `Debug`, since values may be passwords.
#[derive(Clone, Default)]
pub struct Form {
    /// By field name. A name may repeat.
    pub values: Vec<(String, String)>,
    /// Why the form was refused.
    pub error: Option<FormError>,
}

/// Shown at the top of the page, and again beside its field.
#[derive(Clone)]
pub struct FormError {
    /// The name of the field that is at fault, if one is.
    pub field: Option<&'static str>,
    pub message: String,
}

impl Form {
    /// The field's first value, or the empty string.
    pub fn value(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Each value of a field that repeats.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.values.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str())
    }

    /// Whether any of these fields is filled in.
    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| !self.value(name).trim().is_empty())
    }

    /// Whether the form's error is about this field.
    pub fn has_error_at(&self, name: &str) -> bool {
        let error = self.error.as_ref();
        error.is_some_and(|error| error.field == Some(name))
    }

    /// Sets a default: a value that the field already has is kept.
    pub fn prefill(&mut self, name: &str, value: impl ToString) {
        if self.all(name).next().is_none() {
            self.values.push((name.into(), value.to_string()));
        }
    }
}

/// A value and its label.
type Choice = (&'static str, &'static str);
/// A value, its label and an explanation.
type ExplainedChoice = (&'static str, &'static str, &'static str);

enum Control<'a> {
    Line,
    /// A password, which is never sent back. Holds the `autocomplete` attribute.
    Secret(&'a str),
    Date,
    Lines(usize),
    File,
    Checkbox,
    Select(&'a [Choice]),
    Radios(&'a [ExplainedChoice]),
}

/// A labelled control, with its hint and its error.
#[derive(Template)]
#[template(path = "parts/field.html")]
pub struct Field<'a> {
    name: &'a str,
    label: &'a str,
    value: &'a str,
    error: Option<&'a str>,
    hint: &'a str,
    example: &'a str,
    autocomplete: &'a str,
    is_required: bool,
    control: Control<'a>,
}

impl HtmlSafe for Field<'_> {}

impl<'a> Field<'a> {
    pub fn new(form: &'a Form, name: &'a str, label: &'a str) -> Self {
        let error = form.error.as_ref().filter(|_| form.has_error_at(name));
        Self {
            name,
            label,
            value: form.value(name),
            error: error.map(|error| error.message.as_str()),
            hint: "",
            example: "",
            autocomplete: "off",
            is_required: false,
            control: Control::Line,
        }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn example(self, example: &'a str) -> Self {
        Self { example, ..self }
    }

    pub fn autocomplete(self, autocomplete: &'a str) -> Self {
        Self {
            autocomplete,
            ..self
        }
    }

    pub fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    pub fn secret(self, autocomplete: &'a str) -> Self {
        self.with(Control::Secret(autocomplete))
    }

    pub fn date(self) -> Self {
        self.with(Control::Date)
    }

    pub fn lines(self, rows: usize) -> Self {
        self.with(Control::Lines(rows))
    }

    pub fn file(self) -> Self {
        self.with(Control::File)
    }

    pub fn checkbox(self) -> Self {
        self.with(Control::Checkbox)
    }

    pub fn select(self, choices: &'a [Choice]) -> Self {
        self.with(Control::Select(choices))
    }

    pub fn radios(self, choices: &'a [ExplainedChoice]) -> Self {
        self.with(Control::Radios(choices))
    }

    fn with(self, control: Control<'a>) -> Self {
        Self { control, ..self }
    }

    fn is(&self, value: &str) -> bool {
        self.value == value
    }
}
