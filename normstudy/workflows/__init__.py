"""Operations that need both the database and the analysis."""
