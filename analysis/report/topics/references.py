"""The works that the methods paragraph can cite."""

import re

# In APA style and order, by the pattern of each one's citation.
_REFERENCES = {
    r"Benjamini & Yekutieli, 2001": "Benjamini, Y., & Yekutieli, D. (2001). The control of the "
    "false discovery rate in multiple testing under dependency. The Annals of Statistics, 29(4), "
    "1165-1188.",
    r"Bonett & Wright, 2000": "Bonett, D. G., & Wright, T. A. (2000). Sample size requirements for "
    "estimating Pearson, Kendall and Spearman correlations. Psychometrika, 65(1), 23-28.",
    r"Brown, 1910": "Brown, W. (1910). Some experimental results in the correlation of mental "
    "abilities. British Journal of Psychology, 3(3), 296-322.",
    r"Efron & Tibshirani, 1993": "Efron, B., & Tibshirani, R. J. (1993). An introduction to the "
    "bootstrap. Chapman & Hall.",
    r"Grand(, Blank| et al)": "Grand, G., Blank, I. A., Pereira, F., & Fedorenko, E. (2022). "
    "Semantic projection recovers rich human knowledge of multiple object features from word "
    "embeddings. Nature Human Behaviour, 6(7), 975-987.",
    r"Louviere et al": "Louviere, J. J., Flynn, T. N., & Marley, A. A. J. (2015). Best-worst "
    "scaling: Theory, methods and applications. Cambridge University Press.",
    r"Shrout & Fleiss, 1979": "Shrout, P. E., & Fleiss, J. L. (1979). Intraclass correlations: "
    "Uses in assessing rater reliability. Psychological Bulletin, 86(2), 420-428.",
    r"Spearman, 1904": "Spearman, C. (1904). The proof and measurement of association between two "
    "things. The American Journal of Psychology, 15(1), 72-101.",
    r"Spearman, 1910": "Spearman, C. (1910). Correlation calculated from faulty data. British "
    "Journal of Psychology, 3(3), 271-295.",
    r"Steiger, 1980": "Steiger, J. H. (1980). Tests for comparing elements of a correlation "
    "matrix. Psychological Bulletin, 87(2), 245-251.",
    r"Welch's \(1947\)": 'Welch, B. L. (1947). The generalization of "Student\'s" problem when '
    "several different population variances are involved. Biometrika, 34(1/2), 28-35.",
}


def find_references(text: str) -> list[str]:
    """Return the reference of each work that `text` cites."""
    return [reference for pattern, reference in _REFERENCES.items() if re.search(pattern, text)]
