"""The formulas and references of each method that a report can state.

A topic's text is the table ``[<key>]`` of ``locales/*/course.toml``: ``title``, ``principle``,
``pseudocode`` (optional), ``complexity`` and ``conditions``. The formulas use the symbols of the
lab's ``notation``.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    """The language-independent parts of a method's description.

    Attributes:
        references: Keys in `REFERENCES`.
        formulas: Display formulas in LaTeX.
        is_implied: Whether every report of the topic's lab states it.
    """

    references: tuple[str, ...]
    formulas: tuple[str, ...]
    is_implied: bool = False


_PERCEPTRON_CRITERION = r"J_p(a) = \sum_{a \cdot y \le m} (m - a \cdot y)"
_LINEAR_TOPICS = {
    "perceptron": Topic(
        ("rosenblatt", "duda"), (_PERCEPTRON_CRITERION + r", \quad a \leftarrow a + \eta y",)
    ),
    "batch": Topic(
        ("duda",),
        (_PERCEPTRON_CRITERION + r", \quad a \leftarrow a + \eta \sum_{a \cdot y \le m} y",),
    ),
    "pocket": Topic(("gallant",), (r"a \leftarrow a + \eta y, \quad p = \text{argmin}_a E(a)",)),
    "relaxation": Topic(
        ("agmon", "duda"),
        (
            r"J_r(a) = \frac{1}{2} \sum_{a \cdot y \le b} \frac{(a \cdot y - b)^2}{\|y\|^2}, \quad "
            r"a \leftarrow a + \eta \frac{b - a \cdot y}{\|y\|^2} y",
        ),
    ),
    "pinv": Topic(("duda",), (r"J_s(a) = \|Ya - b\|^2, \quad Y^T Y a = Y^T b, \quad a = Y^{+} b",)),
    "descent": Topic(
        ("duda",), (r"J_s(a) = \|Ya - b\|^2, \quad a \leftarrow a + \eta Y^T (b - Ya)",)
    ),
    "lms": Topic(
        ("widrow", "duda"),
        (r"J_s(a) = \|Ya - b\|^2, \quad a \leftarrow a + \eta_k (b_i - a \cdot y_i) y_i",),
    ),
    "ho_kashyap": Topic(
        ("ho", "duda"),
        (r"e = Ya - b, \quad b \leftarrow b + \eta (e + |e|), \quad a = Y^{+} b",),
    ),
    "fisher": Topic(
        ("fisher", "duda"),
        (r"J(w) = \frac{w^T S_b w}{w^T S_w w}, \quad w = S_w^{-1} (m_1 - m_2)",),
    ),
    "svm": Topic(
        ("cortes",),
        (r"J(a) = \frac{1}{2} \|w\|^2 + C \sum_{i=1}^{n} \text{max}(0, 1 - a \cdot y_i)",),
    ),
    "logistic": Topic(
        ("cox",),
        (r"J(a) = \frac{1}{2} \|w\|^2 + C \sum_{i=1}^{n} \text{ln}(1 + e^{-a \cdot y_i})",),
    ),
    "polynomial": Topic(
        ("duda",),
        (r"g(x) = a \cdot \varphi(x), \quad \varphi(x) = (x_1, x_2, x_1^2, x_1 x_2, x_2^2, 1)",),
    ),
    "multiclass": Topic(
        ("duda",), (r"g_r(x) = a_r \cdot (x, 1), \quad \hat{r} = \text{argmax}_r \, g_r(x)",)
    ),
}

_CAMERA_TOPICS = {
    "detection": Topic(
        ("viola", "lienhart"),
        (
            r"S(x, y) = \sum_{u \le x} \sum_{v \le y} I(u, v)",
            r"R = S(x_2, y_2) - S(x_1, y_2) - S(x_2, y_1) + S(x_1, y_1)",
        ),
        is_implied=True,
    ),
    "adaboost": Topic(
        ("freund", "viola", "friedman"),
        (
            r"\varepsilon_t = \sum_{i=1}^{n} w_i |h_t(x_i) - y_i|, \quad "
            r"\beta_t = \frac{\varepsilon_t}{1 - \varepsilon_t}, \quad "
            r"\alpha_t = \text{ln} \frac{1}{\beta_t}",
            r"\sum_{t=1}^{T} \alpha_t h_t(x) \ge \frac{1}{2} \sum_{t=1}^{T} \alpha_t",
        ),
        is_implied=True,
    ),
    "cascade_training": Topic(
        ("viola",),
        (r"D = \prod_{k=1}^{K} d_k, \quad F = \prod_{k=1}^{K} f_k",),
        is_implied=True,
    ),
    "tracking": Topic((), ()),
    "scoring": Topic(
        ("everingham",),
        (
            r"P = \frac{\text{TP}}{\text{TP} + \text{FP}}, \quad "
            r"R = \frac{\text{TP}}{\text{TP} + \text{FN}}, \quad "
            r"\text{AP} = \sum_k (R_k - R_{k-1}) P_k",
        ),
    ),
}

_NEAREST_PROJECTION = r"i = \text{argmin}_j \|W^T (y - x_j)\|"
_MIN_RESIDUAL = r"\hat{r} = \text{argmin}_r \|y - X_r a_r\|"
_RIDGE_SOLUTION = r"a = (X^T X + \mu I)^{-1} X^T y"
_FACE_TOPICS = {
    "lighting": Topic(("tan",), (r"J = (G_{\sigma_0} - G_{\sigma_1}) * I^{\gamma}",)),
    "nearest_neighbour": Topic(("cover",), (r"i = \text{argmin}_j \|y - x_j\|",)),
    "eigenfaces": Topic(
        ("turk",),
        (
            r"S = \sum_{i=1}^{N} (x_i - m)(x_i - m)^T, \quad S w = \lambda w, \quad "
            + _NEAREST_PROJECTION,
        ),
    ),
    "fisherfaces": Topic(
        ("belhumeur",),
        (
            r"S_b = \sum_r N_r (m_r - m)(m_r - m)^T, \quad "
            r"S_w = \sum_r \sum_{i \in r} (x_i - m_r)(x_i - m_r)^T",
            r"S_b w = \gamma (S_w + \lambda I) w, \quad " + _NEAREST_PROJECTION,
        ),
    ),
    "direct_lda": Topic(
        ("yu",),
        (r"Z^T S_b Z = I, \quad U^T Z^T (S_w + \lambda I) Z U = D, \quad W = Z U D^{-1/2}",),
    ),
    "two_d_pca": Topic(
        ("yang",),
        (
            r"G = \frac{1}{N} \sum_{i=1}^{N} (A_i - \bar{A})^T (A_i - \bar{A}), \quad "
            r"d(A, B) = \sum_{j=1}^{k} \|A w_j - B w_j\|",
        ),
    ),
    "nearest_subspace": Topic(("naseem",), (r"a_r = X_r^{+} y, \quad " + _MIN_RESIDUAL,)),
    "src": Topic(
        ("wright",),
        (r"a = \text{argmin}_a \frac{1}{2} \|y - Xa\|^2 + \alpha \|a\|_1, \quad " + _MIN_RESIDUAL,),
    ),
    "crc": Topic(
        ("zhang",),
        (_RIDGE_SOLUTION + r", \quad \hat{r} = \text{argmin}_r \frac{\|y - X_r a_r\|}{\|a_r\|}",),
    ),
    "tptsr": Topic(
        ("xu",),
        (
            _RIDGE_SOLUTION + r", \quad e_i = \|y - a_i x_i\|^2",
            r"b = (Z^T Z + \mu I)^{-1} Z^T y, \quad g_r = \sum_{j \in r} b_j z_j, \quad "
            r"\hat{r} = \text{argmin}_r \|y - g_r\|^2",
        ),
    ),
    "modular_pca": Topic(
        ("gottumukkal",),
        (r"D_r = \frac{1}{Lk} \sum_{l=1}^{L} \|W^T (y_l - m_{rl})\|_1",),
    ),
    "bagging_lda": Topic(
        ("breiman", "belhumeur"),
        (
            r"v_{lr} \propto d_{lr}^{-8}, \quad "
            r"\hat{r} = \text{argmax}_r \sum_{l=1}^{L} w_l v_{lr}",
        ),
    ),
    "lbph": Topic(
        ("ahonen",),
        (
            r"\text{LBP} = \sum_{p=0}^{7} 2^p s(g_p - g_c), \quad "
            r"\chi^2(H, K) = 2 \sum_j \frac{(H_j - K_j)^2}{H_j + K_j}",
        ),
    ),
    "pcanet": Topic(("chan",), (r"T_l = \sum_{k=1}^{8} 2^{k-1} s(I * U_l * V_k)",)),
    "robust_lda": Topic(
        ("belhumeur",),
        (
            r"\hat{r} = \text{argmax}_r \, \text{cos}"
            r"(W^T (f(\tilde{y}) - m), \, W^T (m_r - m))",
        ),
    ),
    "linear_svm": Topic(
        ("cortes",),
        (r"J(w, b) = \frac{1}{2} \|w\|^2 + C \sum_i \text{max}(0, 1 - t_i (w \cdot x_i + b))",),
    ),
    "rbf_svm": Topic(
        ("cortes",),
        (
            r"K(x, y) = \text{exp}(-\gamma \|x - y\|^2), \quad "
            r"g(y) = \sum_i \alpha_i t_i K(x_i, y) + b",
        ),
    ),
    "significance": Topic(
        ("nadeau", "mcnemar", "holm"),
        (r"t = \frac{\bar{\delta}}{s_{\delta} \sqrt{1/J + N_t/N}}",),
    ),
}

TOPICS = {
    f"{lab_name}.{name}": topic
    for lab_name, topics in (
        ("linear", _LINEAR_TOPICS),
        ("camera", _CAMERA_TOPICS),
        ("faces", _FACE_TOPICS),
    )
    for name, topic in topics.items()
}
"""Topics by ``"<lab>.<name>"``, in the order in which a report states them."""
