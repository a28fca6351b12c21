"""The published works that the report cites. They are not translated."""

_TPAMI = "IEEE Transactions on Pattern Analysis and Machine Intelligence"
_TIP = "IEEE Transactions on Image Processing"

REFERENCES = {
    "agmon": (
        "S. Agmon. The relaxation method for linear inequalities. "
        "Canadian Journal of Mathematics, 6: 382–392, 1954."
    ),
    "ahonen": (
        "T. Ahonen, A. Hadid, M. Pietikäinen. Face description with local binary patterns: "
        f"application to face recognition. {_TPAMI}, 28(12): 2037–2041, 2006."
    ),
    "belhumeur": (
        "P. N. Belhumeur, J. P. Hespanha, D. J. Kriegman. Eigenfaces vs. Fisherfaces: recognition "
        f"using class specific linear projection. {_TPAMI}, 19(7): 711–720, 1997."
    ),
    "breiman": "L. Breiman. Bagging predictors. Machine Learning, 24(2): 123–140, 1996.",
    "chan": (
        "T.-H. Chan, K. Jia, S. Gao, J. Lu, Z. Zeng, Y. Ma. PCANet: a simple deep learning "
        f"baseline for image classification? {_TIP}, 24(12): 5017–5032, 2015."
    ),
    "cortes": (
        "C. Cortes, V. Vapnik. Support-vector networks. Machine Learning, 20(3): 273–297, 1995."
    ),
    "cover": (
        "T. Cover, P. Hart. Nearest neighbor pattern classification. "
        "IEEE Transactions on Information Theory, 13(1): 21–27, 1967."
    ),
    "cox": (
        "D. R. Cox. The regression analysis of binary sequences. "
        "Journal of the Royal Statistical Society, Series B, 20(2): 215–242, 1958."
    ),
    "duda": (
        "R. O. Duda, P. E. Hart, D. G. Stork. Pattern Classification, 2nd edition. "
        "New York: Wiley, 2001."
    ),
    "everingham": (
        "M. Everingham, L. Van Gool, C. K. I. Williams, J. Winn, A. Zisserman. The PASCAL Visual "
        "Object Classes (VOC) challenge. International Journal of Computer Vision, "
        "88(2): 303–338, 2010."
    ),
    "fisher": (
        "R. A. Fisher. The use of multiple measurements in taxonomic problems. "
        "Annals of Eugenics, 7(2): 179–188, 1936."
    ),
    "freund": (
        "Y. Freund, R. E. Schapire. A decision-theoretic generalization of on-line learning and an "
        "application to boosting. Journal of Computer and System Sciences, 55(1): 119–139, 1997."
    ),
    "friedman": (
        "J. Friedman, T. Hastie, R. Tibshirani. Additive logistic regression: a statistical view "
        "of boosting. The Annals of Statistics, 28(2): 337–407, 2000."
    ),
    "gallant": (
        "S. I. Gallant. Perceptron-based learning algorithms. "
        "IEEE Transactions on Neural Networks, 1(2): 179–191, 1990."
    ),
    "gottumukkal": (
        "R. Gottumukkal, V. K. Asari. An improved face recognition technique based on modular PCA "
        "approach. Pattern Recognition Letters, 25(4): 429–436, 2004."
    ),
    "ho": (
        "Y.-C. Ho, R. L. Kashyap. An algorithm for linear inequalities and its applications. "
        "IEEE Transactions on Electronic Computers, EC-14(5): 683–688, 1965."
    ),
    "holm": (
        "S. Holm. A simple sequentially rejective multiple test procedure. "
        "Scandinavian Journal of Statistics, 6(2): 65–70, 1979."
    ),
    "lienhart": (
        "R. Lienhart, J. Maydt. An extended set of Haar-like features for rapid object detection. "
        "Proceedings of the IEEE International Conference on Image Processing, "
        "vol. 1: 900–903, 2002."
    ),
    "mcnemar": (
        "Q. McNemar. Note on the sampling error of the difference between correlated proportions "
        "or percentages. Psychometrika, 12(2): 153–157, 1947."
    ),
    "nadeau": (
        "C. Nadeau, Y. Bengio. Inference for the generalization error. "
        "Machine Learning, 52(3): 239–281, 2003."
    ),
    "naseem": (
        "I. Naseem, R. Togneri, M. Bennamoun. Linear regression for face recognition. "
        f"{_TPAMI}, 32(11): 2106–2112, 2010."
    ),
    "rosenblatt": (
        "F. Rosenblatt. The perceptron: a probabilistic model for information storage and "
        "organization in the brain. Psychological Review, 65(6): 386–408, 1958."
    ),
    "tan": (
        "X. Tan, B. Triggs. Enhanced local texture feature sets for face recognition under "
        f"difficult lighting conditions. {_TIP}, 19(6): 1635–1650, 2010."
    ),
    "turk": (
        "M. Turk, A. Pentland. Eigenfaces for recognition. "
        "Journal of Cognitive Neuroscience, 3(1): 71–86, 1991."
    ),
    "viola": (
        "P. Viola, M. Jones. Rapid object detection using a boosted cascade of simple features. "
        "Proceedings of the IEEE Conference on Computer Vision and Pattern Recognition, "
        "vol. 1: 511–518, 2001."
    ),
    "widrow": (
        "B. Widrow, M. E. Hoff. Adaptive switching circuits. "
        "IRE WESCON Convention Record, part 4: 96–104, 1960."
    ),
    "wright": (
        "J. Wright, A. Y. Yang, A. Ganesh, S. S. Sastry, Y. Ma. Robust face recognition via sparse "
        f"representation. {_TPAMI}, 31(2): 210–227, 2009."
    ),
    "xu": (
        "Y. Xu, D. Zhang, J. Yang, J.-Y. Yang. A two-phase test sample sparse representation "
        "method for use with face recognition. IEEE Transactions on Circuits and Systems for "
        "Video Technology, 21(9): 1255–1262, 2011."
    ),
    "yang": (
        "J. Yang, D. Zhang, A. F. Frangi, J.-Y. Yang. Two-dimensional PCA: a new approach to "
        f"appearance-based face representation and recognition. {_TPAMI}, 26(1): 131–137, 2004."
    ),
    "yu": (
        "H. Yu, J. Yang. A direct LDA algorithm for high-dimensional data — with application to "
        "face recognition. Pattern Recognition, 34(10): 2067–2070, 2001."
    ),
    "zhang": (
        "L. Zhang, M. Yang, X. Feng. Sparse representation or collaborative representation: which "
        "helps face recognition? Proceedings of the IEEE International Conference on Computer "
        "Vision, 471–478, 2011."
    ),
}
"""Full citations, by the first author's surname."""
