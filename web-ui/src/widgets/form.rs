//! Forms that keep what was typed, and show an error beside its field.

use std::fmt;

use askama::Template;
use askama::filters::HtmlSafe;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;

/// The values of a page's fields, and what is wrong with them.
#[derive(Clone, Default)]
pub struct Form {
    /// By field name. A name may repeat.
    pub values: Vec<(String, String)>,
    /// Why the form was refused.
    pub error: Option<FormError>,
}

/// Leaves out the values, which may be passwords.
impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Form")
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}

/// Shown at the top of the page, and again beside its field.
#[derive(Debug, Clone)]
pub struct FormError {
    /// The name of the field that is at fault, if one is.
    pub field: Option<String>,
    /// It is shown as a sentence, with what stands in backticks as code.
    pub message: String,
}

impl Form {
    /// The field's first value, or nothing.
    pub fn value(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Each value of a field that repeats.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.values.iter().filter(move |(key, _)| key == name);
        named.map(|(_, value)| value.as_str())
    }

    /// Whether the form was refused for this field.
    pub fn is_refused_at(&self, name: &str) -> bool {
        let error = self.error.as_ref();
        error.is_some_and(|error| error.field.as_deref() == Some(name))
    }

    /// Gives a field a value, unless it has one.
    pub fn suggest(&mut self, name: &str, value: impl ToString) {
        if self.all(name).next().is_none() {
            self.values.push((name.into(), value.to_string()));
        }
    }
}

/// A value, and the words for it.
type Choice = (&'static str, &'static str);
/// A value, the words for it, and what it means.
type ExplainedChoice = (&'static str, &'static str, &'static str);

enum Control<'a> {
    Line,
    /// Never filled in again. It holds the `autocomplete` value.
    Secret(&'a str),
    Date,
    Lines(usize),
    /// It holds the `accept` value.
    File(&'a str),
    Checkbox,
    Select(&'a [Choice]),
    Radios(&'a [ExplainedChoice]),
}

/// A labelled control, with its hint and its error.
#[derive(Template)]
#[template(path = "parts/field.html")]
pub(crate) struct Field<'a> {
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
        let error = form
            .error
            .as_ref()
            .filter(|error| error.field.as_deref() == Some(name));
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

    pub fn file(self, accept: &'a str) -> Self {
        self.with(Control::File(accept))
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
