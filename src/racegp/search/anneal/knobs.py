# mypy: ignore-errors
# ruff: noqa
# fmt: off
import collections
D=dict(reach=6.,undefined=1000.,steep=1.,loose=1.,far=.3,time=.3,constant=2.,leaf=1.,feature=1.,wild=3.5,tau=.5,prior=1.,newvar=1.2,
 hot=3.,cold=.3,start=15.,ramp=.6,eager=.5,margin=5.,slack=6.,steps=6.,plain=.3,z=.5,tol=1e-4,keep=.75,pnew=.15,pwrap=.33,preplace=.1,phoist=.1,pop=.07,pvar=.08,pshift=.17,known=.5,
 budget=1.,chains=8.,cap=1000.,x1=0.,x2=0.,x3=1.5,x4=1.,x5=0.,x6=0.)
Knobs=collections.namedtuple('Knobs',D)
class K:
    kw={}
    def get(n,d): return K.kw.get(n,d)
def setk(**kw):
    K.kw=kw;K.k=Knobs(**{**D,**{a:float(b) for a,b in kw.items() if a in D}})
    for a,b in K.k._asdict().items(): setattr(K,a,b)
setk()
