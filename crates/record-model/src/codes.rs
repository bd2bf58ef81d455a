//! What a verifier reports, in the format's exact strings.

string_enums! {
    /// Why an input is not valid.
    #[non_exhaustive]
    Reason {
        /// A statement is not a JSON object.
        NotAnObject = "not_an_object",
        /// The type that the caller expects is none of the six.
        UnsupportedExpectedTyp = "unsupported_expected_typ",
        /// A statement's `typ` is none of the six.
        UnknownTyp = "unknown_typ",
        /// A statement is not of the type that the caller expects.
        TypMismatch = "typ_mismatch",
        /// A statement has an `alg` other than `EdDSA`.
        UnsupportedAlg = "unsupported_alg",
        /// A statement names no key.
        SigningKeyIdMissing = "signing_key_id_missing",
        /// A statement has no signature.
        SignatureMissing = "signature_missing",
        /// A signature is not 64 bytes in their one unpadded base64url spelling.
        SignatureMalformed = "signature_malformed",
        /// The key set has no key with the statement's key id.
        KeyNotFound = "key_not_found",
        /// The key with that id is not a usable Ed25519 key.
        KeyNotEd25519 = "key_not_ed25519",
        /// The signature is not that key's, on these bytes.
        SignatureInvalid = "signature_invalid",
        /// A statement's digest is not the one that the caller expects.
        DigestMismatch = "digest_mismatch",
        /// A member that must hold a digest does not.
        DigestMalformed = "digest_malformed",
        /// A build does not continue its chain.
        ChainBroken = "chain_broken",
        /// A v2 record's summaries do not hold together.
        SummaryInconsistent = "summary_inconsistent",
        /// A share card has a line of a class that cards may not have.
        CardLineClassNotAllowed = "card_line_class_not_allowed",
        /// A share card has a verdict that does not say how much was judged.
        CardVerdictWithoutCoverage = "card_verdict_without_coverage",
        /// A statement links to one of a type that it may not.
        LinkedStatementWrongTyp = "linked_statement_wrong_typ",
        /// A statement outside any chain is in the bundle twice.
        DuplicateStatement = "duplicate_statement",
        /// The head that the caller expects is not a commit id.
        ExpectedHeadMalformed = "expected_head_malformed",
        /// An object has a member name twice.
        DuplicateKey = "duplicate_key",
        /// A number is not exactly the one that was signed.
        NumberNotExact = "number_not_exact",
        /// The input is not a JSON object.
        BundleNotAnObject = "bundle_not_an_object",
        /// The input has statements, but not a bundle's `typ`.
        BundleUnknownTyp = "bundle_unknown_typ",
        /// A bundle has no `statements` array.
        BundleStatementsMissing = "bundle_statements_missing",
        /// A bundle is empty.
        NoStatements = "no_statements",
        /// The PR record is for another head than the caller expects.
        HeadMismatch = "head_mismatch",
        /// The caller expects a head, and no sound PR record has one.
        HeadUnbound = "head_unbound",
        /// The lists given are not those behind the record.
        SummaryListMismatch = "summary_list_mismatch",
    }

    /// Something worth knowing about an input. It never changes whether that is valid.
    #[non_exhaustive]
    Flag {
        /// A citation has no card hash.
        CardHashNotRecorded = "card hash not recorded",
        /// A citation has no commitment.
        CardNotBound = "card not bound",
        /// A record holds only the last of its citations.
        Summarized = "summarized",
        /// A chain starts after its first build.
        LineageTruncated = "lineage truncated",
        /// Whether a build extends its predecessor cannot be told from the bundle.
        ExtensionNotChecked = "extension not checked",
        /// A build has fewer citations than its predecessor.
        CheckpointsRemoved = "checkpoints removed since previous build",
        /// A build does not start with its predecessor's citations.
        CheckpointsChanged = "checkpoints changed since previous build",
        /// A statement links to one that the bundle lacks.
        LinkedStatementNotInBundle = "linked statement not in bundle",
    }

    /// Something that an honest producer would not write. It never changes whether an input is
    /// valid.
    #[non_exhaustive]
    Warning {
        /// A record holds a member or string that the format does not allow.
        ContentOutsideAllowlist = "content_outside_allowlist",
        /// A record's line does not say what its fields do.
        LineContradictsFields = "line_contradicts_fields",
        /// A bundle has a member that no signature covers.
        UnsignedBundleMember = "unsigned_bundle_member",
        /// A bundle has a conversation that its PR record does not name.
        UnlinkedRecord = "unlinked_record",
        /// A PR record names a build that a later one in the bundle replaces.
        SupersededRecord = "superseded_record",
        /// A build cites fewer calls than the one before it.
        FewerCallsThanPrevious = "fewer_calls_than_previous",
        /// A build holds fewer acts than the one before it.
        FewerActsThanPrevious = "fewer_acts_than_previous",
        /// A build costs less than the one before it.
        LowerCostThanPrevious = "lower_cost_than_previous",
        /// A build names another organization than the one before it.
        OrganizationChanged = "organization_changed",
        /// A key was used whose private half is public.
        PublishedTestKey = "published_test_key",
        /// The key set holds a private key.
        PrivateKeyInKeySet = "private_key_in_key_set",
    }

    /// What of a lists page was checked.
    ListPart {
        /// The header, which names the record.
        Statement = "statement",
        Checkpoints = "checkpoints",
        Acts = "acts",
    }

    /// How lists differ from the record that they are said to be behind.
    #[non_exhaustive]
    ListMismatch {
        /// A page or list does not have its shape.
        ListMalformed = "list_malformed",
        /// The input has no statement with the page's digest.
        StatementNotFound = "statement_not_found",
        /// That statement is not sound.
        StatementInvalid = "statement_invalid",
        /// That statement is not a v2 conduct record.
        NotConductV2 = "not_conduct_v2",
        /// The page has another cut-off than the record.
        AsOfMismatch = "as_of_mismatch",
        /// A decision's id does not hash to its reference.
        DecisionRefMismatch = "decision_ref_mismatch",
        /// The list has another length than the record says.
        CountMismatch = "count_mismatch",
        /// It has another number of bound citations, or of card hashes.
        BindingCountMismatch = "binding_count_mismatch",
        /// It does not end with the record's tail.
        TailMismatch = "tail_mismatch",
        /// It folds to another digest.
        DigestMismatch = "digest_mismatch",
        /// Its acts group otherwise.
        GroupsMismatch = "groups_mismatch",
    }
}
