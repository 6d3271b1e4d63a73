//! One-call figures for machine learning, with no system fonts.
