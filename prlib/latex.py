"""Escaping of plain text for LaTeX."""

_LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be parsed as arguments of the preceding line break.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "–": "--",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "≈": r"$\approx$",
        "→": r"$\to$",
        "′": "$'$",
        "‖": r"$\|$",
        "Σ": r"$\Sigma$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "γ": r"$\gamma$",
        "ε": r"$\varepsilon$",
        "θ": r"$\theta$",
        "σ": r"$\sigma$",
        "η": r"$\eta$",
        "λ": r"$\lambda$",
        "μ": r"$\mu$",
    }
    | {chr(control_code): " " for control_code in (*range(32), 127)}
    | {subscript: f"$_{digit}$" for digit, subscript in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {superscript: f"$^{digit}$" for digit, superscript in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
)


def escape_latex(text: str) -> str:
    """Return LaTeX that typesets `text` literally, in a table cell or a caption."""
    return text.translate(_LATEX_ESCAPES)
