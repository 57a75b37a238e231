"""Learn which states of an MDP can be reached reliably (Gajane, Auer and Ortner 2023)."""
