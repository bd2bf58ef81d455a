//! The verifier for Python. `conduct_verify` gives this module's answers their types.

use pyo3::create_exception;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::pymodule;

create_exception!(
    conduct_verify,
    InputError,
    PyValueError,
    "A file could not be used. This is no verdict on it."
);

#[pymodule]
mod _native {
    use std::fmt::Display;
    use std::time::SystemTime;

    use conduct_substrate::headers::ClientStack;
    use conduct_substrate::{LockfileHash, Sdk};
    use conduct_verifier::model::{Time, json};
    use conduct_verifier::{Request, Verified};
    use pyo3::exceptions::PyRuntimeError;
    use pyo3::prelude::*;
    use pyo3::pybacked::PyBackedBytes;

    #[pymodule_export]
    use super::InputError;

    /// A verdict. The rest is read on demand, since a large bundle has a flag for every call.
    #[pyclass(frozen)]
    struct Report {
        report: conduct_verifier::Report<'static>,
        verified_at: Time,
    }

    #[pymethods]
    impl Report {
        fn reasons(&self) -> Vec<String> {
            self.report.reasons().map(|one| one.to_string()).collect()
        }

        fn flags(&self) -> Vec<(&'static str, String, Option<u64>)> {
            let flags = self.report.flags();
            flags
                .map(|one| (one.flag.as_str(), one.subject.to_string(), one.count))
                .collect()
        }

        fn warnings(&self) -> Vec<(&'static str, String)> {
            let warnings = self.report.warnings();
            warnings
                .map(|one| (one.warning.as_str(), one.subject.to_string()))
                .collect()
        }

        fn conversations_json(&self, py: Python<'_>) -> PyResult<String> {
            let conversations = || self.report.verified().map(Verified::conversations);
            py.detach(|| to_json(&conversations().unwrap_or_default()))
        }

        fn result_json(&self, py: Python<'_>) -> PyResult<String> {
            py.detach(|| to_json(&self.report.result(&self.verified_at)))
        }
    }

    /// `expected` is the head, the type and the digest, and `limits` bytes, depth and statements.
    #[pyfunction]
    fn verify(
        py: Python<'_>,
        input: &[u8],
        keys: &[u8],
        lists: Vec<PyBackedBytes>,
        expected: [Option<String>; 3],
        limits: (Option<usize>, Option<u8>, Option<usize>),
    ) -> PyResult<Report> {
        let verified_at = Time::try_from(SystemTime::now()).map_err(our_error)?;
        let report = py.detach(|| {
            let mut request = Request::new(input, keys);
            request.lists = lists.iter().map(|file| file.to_vec()).collect();
            [
                request.expected_head,
                request.expected_typ,
                request.expected_digest,
            ] = expected;
            let set = &mut request.limits;
            set.max_bytes = limits.0.unwrap_or(set.max_bytes);
            set.max_depth = limits.1.unwrap_or(set.max_depth);
            set.max_statements = limits.2.unwrap_or(set.max_statements);
            request.verify()
        });
        let report = report.map_err(input_error)?;
        Ok(Report {
            report,
            verified_at,
        })
    }

    #[pyfunction]
    fn canonicalize(py: Python<'_>, file: &[u8]) -> PyResult<Vec<u8>> {
        let canonical = py.detach(|| json::canonicalize(&json::decode(file)?));
        canonical.map(String::into_bytes).map_err(input_error)
    }

    #[pyfunction]
    fn substrate_headers(lockfile: &[u8], sdk: Option<&str>) -> Vec<(&'static str, String)> {
        let stack = ClientStack {
            sdk: sdk.and_then(Sdk::from_header),
            lockfile_hash: Some(LockfileHash::of(lockfile)),
        };
        stack.to_pairs().collect()
    }

    fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
        serde_json::to_string(value).map_err(our_error)
    }

    fn input_error(error: impl Display) -> PyErr {
        InputError::new_err(error.to_string())
    }

    fn our_error(error: impl Display) -> PyErr {
        PyRuntimeError::new_err(error.to_string())
    }
}
